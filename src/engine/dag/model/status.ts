// What an instance is doing, with all that goes with it and nothing else.
import type { EndState, TaskState } from "../../../contract/states.ts";
import { waits, type Wait } from "../waits/table.ts";
import { channels } from "./channels.ts";

export interface Queued {
  phase: "queued";
  /** It goes on with something that it has begun, and so before new work. */
  hasBegun: boolean;
  /** It has an invocation to itself, so that a crash can be pinned on it or not. */
  runsAlone: boolean;
  /** It holds a slot, or is about to, so it must not be set aside in storage. */
  staysInMemory: boolean;
}

export interface Leased {
  phase: "leased";
  token: number;
  claimedAt: number;
  expiresAt: number;
  /** The circuit and the pool that its consumer will ask, as the code had them then. */
  asks?: string[];
  /** A wake-up came before the report that parks it. */
  woken?: true;
}

export interface Waiting {
  phase: "waiting";
  wait: Wait;
}

/** A small output is kept in its instance, and a larger one in a row of its own. */
export type Output = string | { row: string; bytes: number };

export interface Ended {
  phase: "ended";
  state: EndState;
  output?: Output;
  note?: string;
  sentBy?: string;
  /** It was ended by its trigger rule or for want of an input, so a repair upstream looks at it again. */
  ruledOut?: true;
  /** An open circuit, here or upstream, is why it did not run. */
  outage?: true;
  /** The circuit that skipped it, for replay. */
  skippedBy?: string;
  /** It succeeded on the outputs of a degraded run, or one of its items did. */
  degraded?: true;
  marked?: true;
  /** Something upstream has been cleared or marked since. */
  outdated?: true;
}

/** "mapping" is a mapped task whose items are under way. */
export type Status = { phase: "pending" } | Queued | Leased | { phase: "mapping" } | Waiting | Ended;

export const PENDING: Status = { phase: "pending" };
export const MAPPING: Status = { phase: "mapping" };

export function stateOf(status: Status): TaskState {
  switch (status.phase) {
    case "pending":
    case "queued":
      return status.phase;
    case "leased":
    case "mapping":
      return "running";
    case "waiting":
      return waits[status.wait.kind].state;
    case "ended":
      return status.state;
  }
}

/** The stored list by which it is found while it is out of memory. */
export function channelOf(status: Status): string | undefined {
  if (status.phase === "waiting") return status.wait.channel;
  return status.phase === "ended" && status.skippedBy !== undefined ? channels.skippedBy(status.skippedBy) : undefined;
}
