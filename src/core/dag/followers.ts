// What else must begin again when instances of a run are cleared or marked.
import { isTaskFinished } from "../../contract/states.ts";
import type { Instance } from "./instance.ts";
import type { Run } from "./run.ts";
import { hasStaleItems } from "./values.ts";

/** For each task that a change reaches: all of it, or some of its items. */
export type Reach = Map<Instance, "whole" | Set<Instance>>;

const wasBlocked = (instance: Instance): boolean => instance.ruledOut === true || instance.state === "cancelled";

/** A follower begins again if it was blocked, or has yet to use what is going away. One that has ended stays. */
function follow(task: Instance, reach: Reach): "whole" | Instance[] {
  const { run, shape } = task;
  const items = run.itemsOf(task);
  const isOpen = task.state === "cancelled" || (!isTaskFinished(task.state) && task.state !== "pending");
  if (task.marked) return [];
  if (items.length === 0) return isOpen || task.ruledOut ? "whole" : [];
  if (!isOpen) return items.filter((item) => item.ruledOut);

  const changedItems = reach.get(run.task(shape.each ?? -1));
  if (!(changedItems instanceof Set) || shape.inputs.some((input) => reach.has(run.task(input)))) return "whole";
  const changed = new Set([...changedItems].map((item) => item.mapIndex));
  return items.filter((item) => changed.has(item.mapIndex) || wasBlocked(item));
}

/**
 * Spreads a change from `chosen` to all that follows, or without `downstream` to what depends on it.
 * `marked` is changed too, but by other means.
 */
export function spread(run: Run, chosen: Iterable<Instance>, downstream: boolean, marked?: Instance): Reach {
  const reach: Reach = new Map();
  const chosenByTask = Map.groupBy(chosen, (instance) => instance.parent);
  for (const task of run.tasks) {
    if (marked?.parent === task) {
      reach.set(task, marked === task || task.marked ? "whole" : new Set([marked]));
      continue;
    }
    const follows = task.shape.upstream.some((upstream) => reach.has(run.task(upstream)));
    const followed = !follows ? [] : downstream ? "whole" : follow(task, reach);
    const own = chosenByTask.get(task) ?? [];
    if (followed === "whole" || own.includes(task)) reach.set(task, "whole");
    else if (own.length + followed.length > 0) {
      // An item cannot run by itself against a list that has gone, or under a task that was given its output by hand.
      const listIsGone = hasStaleItems(task) || reach.get(run.task(task.shape.each ?? -1)) === "whole";
      reach.set(task, listIsGone ? "whole" : new Set([...own, ...followed]));
    }
  }
  return reach;
}

/** The tasks that follow these, at any distance. */
export function descendants(run: Run, tasks: Set<Instance>): Set<Instance> {
  const found = new Set<Instance>();
  for (const task of run.tasks) {
    const follows = (upstream: number): boolean => tasks.has(run.task(upstream)) || found.has(run.task(upstream));
    if (task.shape.upstream.some(follows)) found.add(task);
  }
  return found;
}
