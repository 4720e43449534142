// Every way in which an instance can change its state. docs/architecture.md's diagram is made from this table.
import { endStates, type TaskState } from "../../../contract/states.ts";
import { stateOf, type Status } from "./status.ts";

/** The states that users see, with "running" split: an instance with a lease, or a mapped task whose items run. */
type Place = TaskState | "mapping";

const delayed = ["waiting", "up_for_retry", "up_for_reschedule"] as const;
const unfinished = ["pending", "queued", "running", "mapping", ...delayed] as const;
const outcomes = ["success", "failed", "skipped"] as const;

export const transitions = {
  ready: { from: ["pending", ...delayed], to: ["queued"] },
  lease: { from: ["queued"], to: ["running"] },
  giveBack: { from: ["running"], to: ["queued"] },
  report: { from: ["running"], to: outcomes },
  retry: { from: ["running"], to: ["up_for_retry"] },
  reschedule: { from: ["running"], to: ["up_for_reschedule"] },
  wait: { from: ["pending", "running", ...delayed], to: ["waiting"] },
  endWait: { from: ["waiting"], to: outcomes },
  lookAgain: { from: ["waiting"], to: ["pending"] },
  ruleOut: { from: ["pending"], to: ["skipped", "upstream_failed"] },
  map: { from: ["pending", "running", "waiting"], to: ["mapping"] },
  gather: { from: ["mapping"], to: endStates },
  giveUp: { from: unfinished, to: ["failed"] },
  cancel: { from: unfinished, to: ["cancelled"] },
  mark: { from: [...unfinished, ...endStates], to: outcomes },
  clear: { from: [...unfinished, ...endStates], to: ["pending"] },
  reopen: { from: endStates, to: ["mapping"] },
} as const satisfies Record<string, { from: readonly Place[]; to: readonly Place[] }>;

export type Transition = keyof typeof transitions;

const placeOf = (status: Status): Place => (status.phase === "mapping" ? "mapping" : stateOf(status));

export function checkTransition(transition: Transition, before: Status, after: Status): void {
  const { from, to }: { from: readonly Place[]; to: readonly Place[] } = transitions[transition];
  if (from.includes(placeOf(before)) && to.includes(placeOf(after))) return;
  throw new Error(`"${transition}" does not take an instance from ${placeOf(before)} to ${placeOf(after)}.`);
}
