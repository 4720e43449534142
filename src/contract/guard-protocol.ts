// What consumers ask of circuits, pools and reschedule counters.
import type { InstanceAddress, NoticeBatch, RescheduleGrant } from "./protocol.ts";
import type { CircuitSpec, PoolSpec } from "./spec.ts";

export interface AdmitRequest extends InstanceAddress {
  readyAtMs: number;
  priority: number;
  /** Its run's, by which it takes turns; and the key whose share of a pool it wants. */
  runKey?: string;
  poolKey?: string;
  /** It goes after all that are live. */
  backfill?: true;
  /** How long a slot or a probe's turn may be held. */
  holdMs: number;
  /** It is running, and has stored a step, so its hold counts afresh. */
  renews?: true;
}

export type Admission =
  /** `ownAreNext` says that a pool's next waiter is of the same DAG. */
  | { type: "pass"; epoch: number; probe: boolean; ownAreNext?: true }
  | { type: "refuse"; action: "skip" | "fail"; note: string }
  | { type: "park"; reason: string; untilMs?: number };

/** One call to a TaskObject: notices first, then admissions. Settings travel with it, since the caller's code may be newer. */
export interface GuardRequest {
  dagId: string;
  batches: NoticeBatch[];
  admit: AdmitRequest[];
  circuit?: CircuitSpec;
  pool?: PoolSpec;
}

export interface GuardReply {
  admissions: Admission[];
  /** It has yet to send a change to history, or an alert, and only its alarm would do that. */
  behind: boolean;
}

export interface RescheduleRequest extends InstanceAddress {
  dagId: string;
  source: "policy" | "sensor";
  clears: number;
  tryNumber: number;
  /** From the lease. The counter becomes this plus one, so a redelivery cannot count twice. */
  committedCount: number;
  firstAtMs?: number;
  delayMs: number;
  maxReschedules?: number;
  timeoutMs?: number;
  endsAtMs?: number;
}

/** `limit` is the bound that was reached, such as "maxReschedules=2". */
export type RescheduleAnswer = { grant: RescheduleGrant } | { limit: string };
