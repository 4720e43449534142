// Carrying out a clear's plan.
import { isRunFinished } from "../../../contract/states.ts";
import type { Dag } from "../dag.ts";
import type { Instance, Run } from "../model/run.ts";
import { MAPPING } from "../model/status.ts";
import { queueRun } from "../runs/admission.ts";
import { adoptGraph } from "../runs/graph-change.ts";
import { resetInstance } from "../tasks/endings.ts";
import { dropEvent, spendEvent } from "../tasks/events.ts";
import { rememberKeys, renewKeys, setKey } from "../tasks/item-keys.ts";
import { move } from "../tasks/move.ts";
import { isEventOutdated, type ClearPlan } from "./clear-plan.ts";

/** Lets a mapped task that has ended take its outcome from its items again. */
export function reopenParent(dag: Dag, parent: Instance): void {
  const { ended } = dag.runs.edit(parent);
  if (!ended) return;
  if (ended.marked) parent.clears++;
  dag.values.deleteOutput(parent);
  parent.tries.endedAt = undefined;
  move(dag, parent, "reopen", MAPPING);
}

/** For the maps that these tasks are or feed. */
export function rememberKeysAround(dag: Dag, run: Run, tasks: Iterable<Instance>): void {
  const changing = new Set(tasks);
  for (const task of run.tasks) {
    if (!task.source || !(changing.has(task) || changing.has(task.source))) continue;
    rememberKeys(dag, task);
    for (const each of [task, task.source]) dag.runs.doneWithItems(each);
  }
}

function resetTask(dag: Dag, task: Instance, fresh: boolean): void {
  for (const item of task.run.itemsOf(task)) resetInstance(dag, item);
  if (task.ended?.sentBy !== undefined) spendEvent(dag, task);
  resetInstance(dag, task);
  if (fresh) setKey(dag, task, { round: dag.nextId() });
}

function resetItems(dag: Dag, parent: Instance, indexes: Set<number>, fresh: boolean): void {
  const items = [...indexes].map((mapIndex) => parent.run.item(parent, mapIndex));
  if (fresh) renewKeys(dag, parent, items);
  reopenParent(dag, parent);
  for (const item of items) resetInstance(dag, item);
}

export function carryOutClear(dag: Dag, run: Run, plan: ClearPlan): void {
  const { resets, fresh } = plan;
  dag.runs.wake(run);
  rememberKeysAround(dag, run, resets.keys());
  for (const task of run.tasks) {
    const isEvent = task.shape.kind === "event";
    if (!(isEvent ? isEventOutdated(task, plan) : plan.outdated.has(task))) continue;
    if (isEvent) dropEvent(dag, task);
    const { ended } = dag.runs.edit(task);
    if (ended) ended.outdated = true;
  }
  for (const [task, part] of resets) {
    if (part === "whole") resetTask(dag, task, fresh);
    else resetItems(dag, task, part, fresh);
    dag.runs.doneWithItems(task);
  }
  if (plan.tasks) adoptGraph(dag, run, plan.tasks);

  if (isRunFinished(run.header.state)) queueRun(dag, run);
  else for (const task of run.tasks) dag.commit.toEvaluate.add(task);
}
