// Carrying out a clear's plan.
import { isRunFinished } from "../../../contract/states.ts";
import type { Dag } from "../dag.ts";
import type { Instance, Run } from "../model/run.ts";
import { MAPPING } from "../model/status.ts";
import { queueRun, startTimeout } from "../runs/admission.ts";
import { adoptGraph } from "../runs/graph-change.ts";
import { outdateSteps } from "../steps/forget.ts";
import { listsBehind } from "../storage/settled.ts";
import { resetInstance } from "../tasks/endings.ts";
import { dropEvent, spendEvent } from "../tasks/events.ts";
import { rememberKeys, renewKeys, setKey } from "../tasks/item-keys.ts";
import { move } from "../tasks/move.ts";
import { setupOf, setupsAround } from "../tasks/teardowns.ts";
import { isEventOutdated, type ClearPlan } from "./clear-plan.ts";
import { addToReach, type Reach } from "./followers.ts";
import { rememberTornDown } from "./pairs.ts";

/** Lets a mapped task that has ended take its outcome from its items again. */
export function reopenParent(dag: Dag, parent: Instance): void {
  const { ended } = dag.runs.edit(parent);
  if (!ended) return;
  if (ended.marked) parent.clears++;
  dag.values.deleteOutput(parent);
  parent.tries.endedAt = undefined;
  move(dag, parent, "reopen", MAPPING);
}

const isMapAround = (task: Instance, changing: { has(task: Instance): boolean }): boolean =>
  task.source !== undefined && (changing.has(task) || changing.has(task.source));

/** For the maps that these tasks are or feed. */
export function rememberKeysAround(dag: Dag, run: Run, tasks: Iterable<Instance>): void {
  const changing = new Set(tasks);
  for (const task of run.tasks) {
    if (!task.source || !isMapAround(task, changing)) continue;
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

/** Last task first, so a map's list is still there for its keys, and each page of items is read and written once. */
function resetAll(dag: Dag, run: Run, { resets, fresh }: ClearPlan): void {
  for (const task of run.tasks.toReversed()) {
    if (isMapAround(task, resets)) rememberKeys(dag, task);
    const part = resets.get(task);
    if (part === "whole") resetTask(dag, task, fresh.has(task));
    else if (part) resetItems(dag, task, part, fresh.has(task));
    dag.runs.doneWithItems(task);
    if (task.source && task.source.position < task.position - 1) dag.runs.doneWithItems(task.source);
  }
}

/** For a run that was stopped, and is repaired before its teardowns have ended. */
function goOn(dag: Dag, run: Run): void {
  Object.assign(dag.runs.editHeader(run), { stopping: undefined, note: undefined });
  startTimeout(dag, run);
}

/** The instances of a task whose steps rest on something that changes: all of them, or the items with these indexes. */
function restingOn(task: Instance, changed: Reach, { resets, fresh, rewired }: ClearPlan): "whole" | Set<number> {
  const { shape, source } = task;
  const own = fresh.has(task) ? resets.get(task) : undefined;
  const ofList = source && changed.get(source);
  const inputs = [
    ...shape.inputs.map((position) => task.run.task(position)),
    ...setupsAround(task),
    ...listsBehind(task),
  ];
  if (own === "whole" || ofList === "whole" || (ofList && source.ended?.marked) || rewired.has(task)) return "whole";
  return inputs.some((input) => changed.has(input)) ? "whole" : new Set([...(own ?? []), ...(ofList ?? [])]);
}

function outdateStepsAfter(dag: Dag, run: Run, plan: ClearPlan, marked: Instance | undefined): void {
  const changed: Reach = new Map(plan.resets);
  if (marked) addToReach(changed, marked);
  for (const task of run.tasks) {
    const part = restingOn(task, changed, plan);
    const indexes = part === "whole" ? Array(task.storedItems).keys() : part;
    if (part === "whole") outdateSteps(dag, task);
    for (const mapIndex of indexes) if (mapIndex < task.storedItems) outdateSteps(dag, run.item(task, mapIndex));
    dag.runs.doneWithItems(task);
  }
}

export function carryOutClear(dag: Dag, run: Run, plan: ClearPlan, marked?: Instance): void {
  const { resets, fresh } = plan;
  dag.runs.wake(run);
  for (const task of run.tasks) {
    const isEvent = task.shape.kind === "event";
    if (!(isEvent ? isEventOutdated(task, plan) : plan.outdated.has(task))) continue;
    if (isEvent) dropEvent(dag, task);
    const { ended } = dag.runs.edit(task);
    if (ended) ended.outdated = true;
  }
  if (run.header.hasSteps) outdateStepsAfter(dag, run, plan, marked);
  rememberTornDown(dag, run, resets);
  // A teardown that was cleared before, and has not begun again.
  for (const task of fresh) if (!resets.has(task)) setKey(dag, task, { round: dag.nextId() });
  resetAll(dag, run, plan);
  if (plan.tasks) adoptGraph(dag, run, plan.tasks);
  if (run.header.stopping && [...resets.keys()].some((task) => !setupOf(task))) goOn(dag, run);

  if (isRunFinished(run.header.state)) queueRun(dag, run);
  else for (const task of run.tasks) dag.commit.toEvaluate.add(task);
}
