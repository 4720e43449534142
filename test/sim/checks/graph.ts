// The end states of a run agree with its trigger rules, by a second reading of the rules that shares no code.
import type { TriggerRule } from "../../../src/contract/spec.ts";
import type { TaskState } from "../../../src/contract/states.ts";
import type { FinalRun } from "../ending.ts";
import type { World } from "../world.ts";

const succeeded = (state: TaskState) => state === "success";
const failed = (state: TaskState) => state === "failed" || state === "upstream_failed";
const skipped = (state: TaskState) => state === "skipped";

const allows: Record<TriggerRule, (upstream: TaskState[]) => boolean> = {
  all_success: (upstream) => upstream.every(succeeded),
  all_failed: (upstream) => upstream.every(failed),
  all_done: () => true,
  all_done_min_one_success: (upstream) => upstream.some(succeeded) && !upstream.some(skipped),
  all_skipped: (upstream) => upstream.every(skipped),
  one_success: (upstream) => upstream.some(succeeded),
  one_failed: (upstream) => upstream.some(failed),
  one_done: (upstream) => upstream.some((state) => succeeded(state) || state === "failed"),
  none_failed: (upstream) => !upstream.some(failed),
  none_failed_min_one_success: (upstream) => !upstream.some(failed) && upstream.some(succeeded),
  none_skipped: (upstream) => !upstream.some(skipped),
  always: () => true,
};

export function checkGraphOrder(world: World, runs: FinalRun[]): void {
  for (const { key, dag, view, instances, untouched } of runs) {
    if (!untouched || instances.some(({ state }) => state === "cancelled")) continue;
    const tasks = instances.filter(({ mapIndex }) => mapIndex === -1);
    const upstreamOf = ({ task }: (typeof tasks)[number]) =>
      tasks.filter(({ taskId }) => task.after.includes(taskId) || task.each === taskId);
    for (const instance of tasks) {
      const upstream = upstreamOf(instance).map(({ state }) => state);
      const allowed = allows[instance.task.triggerRule](upstream);
      const wronglyBlocked = allowed && instance.state === "upstream_failed" && !instance.task.each;
      if (wronglyBlocked || (!allowed && instance.state === "success")) {
        const rule = instance.task.triggerRule;
        world.violate("graph-order", `${instance.key} is ${instance.state} by ${rule} after ${upstream.join(", ")}.`);
      }
    }
    // Its last result can come after the run's timeout and before a late alarm.
    const tookMs = Date.parse(view.endedAt!) - Date.parse(view.startedAt!);
    if (view.state === "failed" && tookMs >= (dag.timeout ?? Infinity) * 1000) continue;
    const leaves = tasks.filter((instance) => !tasks.some((other) => upstreamOf(other).includes(instance)));
    const troubled = instances.some(({ state, note }) => state === "failed" || note?.startsWith("Circuit open"));
    const expected = leaves.some(({ state }) => failed(state)) ? "failed" : troubled ? "degraded" : "success";
    if (view.state !== expected) world.violate("graph-order", `${key} is ${view.state}, and should be ${expected}.`);
  }
}
