import type { TaskCounts, TaskState } from "../../../contract/states.ts";
import { stateOf, type Output, type Status } from "./status.ts";

/** What a mapped task needs to know of its items, so that it need not read them. */
export interface Tally {
  states: TaskCounts;
  outages: number;
  ruledOut: number;
  degraded: number;
  /** Items that were marked `success` with no output. */
  holes: number;
  outputBytes: number;
}

export const emptyTally = (): Tally => ({ states: {}, outages: 0, ruledOut: 0, degraded: 0, holes: 0, outputBytes: 0 });

export const sizeOfOutput = (output: Output | undefined): number =>
  typeof output === "object" ? output.bytes : (output?.length ?? 0);

export const isHole = (status: Status): boolean =>
  status.phase === "ended" && status.state === "success" && status.marked === true && status.output === undefined;

export function addToTally(tally: Tally, status: Status, sign: 1 | -1): void {
  const state = stateOf(status);
  tally.states[state] = (tally.states[state] ?? 0) + sign;
  if (status.phase !== "ended") return;
  if (status.outage) tally.outages += sign;
  if (status.ruledOut) tally.ruledOut += sign;
  if (status.degraded) tally.degraded += sign;
  if (isHole(status)) tally.holes += sign;
  tally.outputBytes += sign * sizeOfOutput(status.output);
}

export const countIn = ({ states }: Tally, among: readonly TaskState[]): number =>
  among.reduce((total, state) => total + (states[state] ?? 0), 0);

/** Without the states that no item is in. */
export const countsOf = ({ states }: Tally): TaskCounts =>
  Object.fromEntries(Object.entries(states).filter(([, count]) => count !== 0));
