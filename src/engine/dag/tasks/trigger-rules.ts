import type { TaskShape, TriggerRule } from "../../../contract/spec.ts";
import type { TaskState } from "../../../contract/states.ts";
import type { Instance } from "../model/run.ts";

export type RuleOutcome = "run" | "wait" | "skipped" | "upstream_failed";

interface Upstream {
  success: number;
  skipped: number;
  failed: number;
  /** Failed, or kept from running by a failure or a cancel. */
  broken: number;
  done: boolean;
}

const onceDone = (tally: Upstream, outcome: RuleOutcome): RuleOutcome => (tally.done ? outcome : "wait");

const rules: Record<TriggerRule, (tally: Upstream) => RuleOutcome> = {
  // It skips only when all have ended, so that a failure wins over a skip whichever comes first.
  all_success: (t) => (t.broken ? "upstream_failed" : onceDone(t, t.skipped ? "skipped" : "run")),
  all_failed: (t) => (t.success || t.skipped ? "skipped" : onceDone(t, "run")),
  all_done: (t) => onceDone(t, "run"),
  all_done_min_one_success: (t) => (t.skipped ? "skipped" : onceDone(t, t.success ? "run" : "upstream_failed")),
  all_skipped: (t) => (t.success || t.broken ? "skipped" : onceDone(t, "run")),
  one_success: (t) => (t.success ? "run" : onceDone(t, t.broken ? "upstream_failed" : "skipped")),
  one_failed: (t) => (t.broken ? "run" : onceDone(t, "skipped")),
  one_done: (t) => (t.success || t.failed ? "run" : onceDone(t, "skipped")),
  none_failed: (t) => (t.broken ? "upstream_failed" : onceDone(t, "run")),
  none_failed_min_one_success: (t) => (t.broken ? "upstream_failed" : onceDone(t, t.success ? "run" : "skipped")),
  none_skipped: (t) => (t.skipped ? "skipped" : onceDone(t, "run")),
  always: () => "run",
};

export function applyTriggerRule(rule: TriggerRule, upstream: TaskState[]): RuleOutcome {
  if (upstream.length === 0) return "run";
  const tally: Upstream = { success: 0, skipped: 0, failed: 0, broken: 0, done: true };
  for (const state of upstream) {
    if (state === "success") tally.success++;
    else if (state === "skipped") tally.skipped++;
    else if (state === "failed" || state === "upstream_failed" || state === "cancelled") tally.broken++;
    else tally.done = false;
    if (state === "failed") tally.failed++;
  }
  return rules[rule](tally);
}

/** A task that is taken `settled` counts as a success once it has ended. */
export const statesFor = ({ settled }: Pick<TaskShape, "settled">, upstream: Instance[]): TaskState[] =>
  upstream.map(({ state, ended, shape }) => (ended && settled?.includes(shape.id) ? "success" : state));
