// What else must begin again when instances of a run are cleared or marked.
import type { Dag } from "../dag.ts";
import type { Instance, Run } from "../model/run.ts";
import { hasStaleItems } from "../storage/outputs.ts";
import { listsBehind } from "../storage/settled.ts";
import { setupsAround } from "../tasks/teardowns.ts";

/** For each task that a change reaches: all of it, or the items with these indexes. A large run's would not fit in memory. */
export type Reach = Map<Instance, "whole" | Set<number>>;

export function pickItems(dag: Dag, task: Instance, test: (item: Instance) => unknown): number[] {
  const picked = task.run.itemsOf(task).flatMap((item) => (test(item) ? item.mapIndex : []));
  dag.runs.dropCopies(task);
  return picked;
}

export function addToReach(reach: Reach, { parent, isItem, mapIndex }: Instance): void {
  const known = reach.get(parent);
  reach.set(parent, !isItem || known === "whole" ? "whole" : (known ?? new Set<number>()).add(mapIndex));
}

/** A repair of one item of a map that was given its output by hand takes that whole output back. */
function changeOfList({ source }: Instance, reach: Reach): ReturnType<Reach["get"]> {
  const change = source && reach.get(source);
  return change && source.ended?.marked ? "whole" : change;
}

/** A follower begins again if it was blocked, or has yet to use what is going away. One that has ended stays. */
function follow(dag: Dag, task: Instance, reach: Reach): "whole" | number[] {
  const { run, shape, ended, items } = task;
  const isOpen = task.state === "cancelled" || (!ended && task.state !== "pending");
  if (ended?.marked) return [];
  if (!items?.length) return isOpen || ended?.ruledOut ? "whole" : [];
  if (!isOpen) return items.all.ruledOut > 0 ? pickItems(dag, task, (item) => item.ended?.ruledOut) : [];

  const changed = changeOfList(task, reach);
  const inputs = [...shape.inputs.map((input) => run.task(input)), ...listsBehind(task)];
  if (!(changed instanceof Set) || inputs.some((input) => reach.has(input))) return "whole";
  return pickItems(
    dag,
    task,
    (item) => changed.has(item.mapIndex) || item.ended?.ruledOut || item.state === "cancelled",
  );
}

/**
 * Spreads a change from `chosen` to what depends on it, and from the tasks that are `wide` to all that follows.
 * `marked` is changed too, but by other means.
 */
export function spread(dag: Dag, run: Run, chosen: Reach, wide: ReadonlySet<Instance>, marked?: Instance): Reach {
  const reach: Reach = new Map();
  const downstream = descendants(run, wide);
  for (const task of run.tasks) {
    if (marked?.parent === task) {
      addToReach(reach, task.ended?.marked ? task : marked);
      continue;
    }
    const follows = [...task.upstream, ...setupsAround(task), ...listsBehind(task)].some((upstream) =>
      reach.has(upstream),
    );
    const followed = downstream.has(task) ? "whole" : follows ? follow(dag, task, reach) : [];
    const own = chosen.get(task) ?? new Set();
    if (followed === "whole" || own === "whole") reach.set(task, "whole");
    else if (own.size + followed.length > 0) {
      // An item cannot run by itself against a list that has gone, or under a task that was given its output by hand.
      const listIsGone = hasStaleItems(task) || changeOfList(task, reach) === "whole";
      reach.set(task, listIsGone ? "whole" : new Set([...own, ...followed].sort((a, b) => a - b)));
    }
  }
  return reach;
}

/** The tasks that follow these, at any distance. */
export function descendants(run: Run, tasks: ReadonlySet<Instance>): Set<Instance> {
  const found = new Set<Instance>();
  for (const task of run.tasks) {
    if (task.upstream.some((upstream) => tasks.has(upstream) || found.has(upstream))) found.add(task);
  }
  return found;
}
