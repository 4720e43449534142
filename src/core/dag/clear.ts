// Running instances again: what a clear takes with it, and doing it.
import { isRunFinished, isTaskFinished } from "../states.ts";
import { queueRun } from "./admission.ts";
import { resetInstance } from "./endings.ts";
import type { Instance } from "./instance.ts";
import { keys } from "./keys.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { move, touchHeader } from "./transition.ts";

/** A follower must begin again if it was blocked, or has yet to use the inputs that are going away. */
const dependsOnOutcome = (task: Instance): boolean =>
  task.ruledOut === true || task.state === "cancelled" || (!isTaskFinished(task.state) && task.state !== "pending");

/** The tasks that go with a change to `changed`: all that follow it, or only those that depend on its outcome. */
export function followersOf(run: Run, changed: Instance[], downstream: boolean): Instance[] {
  const reached = new Set(changed.map(({ task }) => task));
  return run.tasks.filter((task) => {
    const follows =
      task.shape.upstream.some((upstream) => reached.has(upstream)) && (downstream || dependsOnOutcome(task));
    if (follows) reached.add(task.task);
    return follows;
  });
}

/** The instances that a clear resets, in order. Items stand for themselves, and a task also for all its items. */
export function planClear(run: Run, chosen: Instance[], downstream: boolean): Instance[] {
  const whole = new Set([...chosen.filter(({ mapIndex }) => mapIndex < 0), ...followersOf(run, chosen, downstream)]);
  for (const { parent, shape, mapIndex } of chosen) {
    if (mapIndex < 0 || shape.each === undefined) continue;
    // An item cannot run by itself against a list that has been cleared since.
    if ((run.task(shape.each).clears ?? 0) !== parent.mappedFrom) whole.add(parent);
  }
  const items = chosen.filter((item) => !whole.has(item.parent));
  return [...whole, ...items]
    .filter((instance) => instance.state !== "pending")
    .sort((a, b) => a.task - b.task || a.mapIndex - b.mapIndex);
}

/** An event that has been used does not count twice, and its URL is spent. One that is still waiting is kept. */
function forgetEvent(state: DagState, { run, shape, sentBy }: Instance): void {
  const { header } = run;
  if (sentBy === undefined || !header.eventKeys) return;
  state.store.delete(keys.event(header.seq, shape.id));
  delete header.eventSenders?.[shape.id];
  header.eventKeys[shape.id] = state.randomId();
  touchHeader(state, run);
}

export function resetTask(state: DagState, task: Instance): void {
  for (const item of task.run.itemsOf(task)) resetInstance(state, item);
  forgetEvent(state, task);
  resetInstance(state, task);
}

/** Lets a mapped task that has ended take its outcome from its items again. */
export function reopenParent(state: DagState, { parent }: Instance): void {
  if (isTaskFinished(parent.state))
    move(state, parent, "running", { endedAt: undefined, note: undefined, outage: undefined });
}

/** Has a run that was changed by hand go on from where it now stands. */
export function resume(state: DagState, run: Run): void {
  if (isRunFinished(run.header.state)) queueRun(state, run);
  else for (const task of run.tasks) state.toEvaluate.add(task);
}

export function clearInstances(state: DagState, run: Run, plan: Instance[]): void {
  for (const instance of plan) {
    if (instance.mapIndex < 0) resetTask(state, instance);
    else {
      resetInstance(state, instance);
      reopenParent(state, instance);
    }
  }
  resume(state, run);
}
