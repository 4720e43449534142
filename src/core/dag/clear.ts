// Carrying out a clear's plan.
import { isRunFinished, isTaskFinished } from "../../contract/states.ts";
import { queueRun } from "./admission.ts";
import { adoptGraph } from "./adopt.ts";
import { type ClearPlan, isEventOutdated } from "./clear-plan.ts";
import { resetInstance } from "./endings.ts";
import { dropEvent, spendEvent } from "./events.ts";
import type { Instance } from "./instance.ts";
import { rememberKeys, renewKeys } from "./item-keys.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { move, touch } from "./transition.ts";
import { deleteOutput } from "./values.ts";

/** Lets a mapped task that has ended take its outcome from its items again. */
export function reopenParent(state: DagState, { parent }: Instance): void {
  if (!isTaskFinished(parent.state)) return;
  if (parent.marked) parent.clears = (parent.clears ?? 0) + 1;
  deleteOutput(state, parent);
  move(state, parent, "running", { endedAt: undefined, note: undefined, outage: undefined, marked: undefined });
}

/** For the maps that these instances belong to or feed. */
export function rememberKeysAround(state: DagState, run: Run, instances: Instance[]): void {
  const changing = new Set(instances.map(({ task }) => task));
  for (const task of run.tasks) {
    if (changing.has(task.task) || changing.has(task.shape.each ?? -1)) rememberKeys(state, task);
  }
}

function reset(state: DagState, instance: Instance, fresh: boolean): void {
  if (instance.mapIndex >= 0) reopenParent(state, instance);
  else for (const item of instance.run.itemsOf(instance)) resetInstance(state, item);
  if (instance.sentBy !== undefined) spendEvent(state, instance);
  resetInstance(state, instance);
  if (fresh && instance.mapIndex < 0) instance.keyRound = state.nextId();
}

export function carryOutClear(state: DagState, run: Run, plan: ClearPlan): void {
  const { resets, fresh } = plan;
  rememberKeysAround(state, run, resets);
  const items = fresh ? resets.filter(({ mapIndex }) => mapIndex >= 0) : [];
  for (const [parent, own] of Map.groupBy(items, (item) => item.parent)) renewKeys(state, parent, own);
  for (const task of run.tasks) if (task.shape.kind === "event" && isEventOutdated(task, plan)) dropEvent(state, task);
  for (const task of run.tasks) {
    const isOutdated = task.shape.kind === "event" ? isEventOutdated(task, plan) : plan.outdated.has(task);
    if (!isOutdated || !isTaskFinished(task.state)) continue;
    task.outdated = true;
    touch(state, task);
  }
  for (const instance of resets) reset(state, instance, fresh);
  if (plan.tasks) adoptGraph(state, run, plan.tasks);

  if (isRunFinished(run.header.state)) queueRun(state, run);
  else for (const task of run.tasks) state.toEvaluate.add(task);
}
