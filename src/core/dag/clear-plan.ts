// All that a clear or a mark would do, worked out before anything changes.
import type { TaskShape } from "../../contract/spec.ts";
import { isTaskFinished } from "../../contract/states.ts";
import { descendants, type Reach, spread } from "./followers.ts";
import { todaysShapes } from "./graph.ts";
import type { Instance } from "./instance.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { rewire } from "./wiring.ts";

export interface ClearPlan {
  /** In order. An item stands for itself, and a task also for all its items. */
  resets: Instance[];
  /** The tasks whose results are being taken back, and those that follow them. */
  redone: Set<Instance>;
  outdated: Set<Instance>;
  /** The graph that the run goes on with, if that is another one. */
  tasks?: TaskShape[];
  fresh: boolean;
}

interface Wish {
  chosen: Instance[];
  downstream: boolean;
  fresh?: boolean;
  marked?: Instance;
  keepsGraph?: boolean;
}

const instancesIn = (reach: Reach): Instance[] =>
  [...reach].flatMap(([task, part]) => (part === "whole" ? [task] : [...part].sort((a, b) => a.mapIndex - b.mapIndex)));

const hasBegun = (instance: Instance): boolean =>
  instance.tryOpen === true ||
  instance.state === "running" ||
  instance.state === "success" ||
  // An execution that was lost opens no try.
  instance.urlsFor !== undefined;

/** A mark of a task that had no result only says what its last try did, so that try's URLs and events still count. */
function findRedone(reach: Reach, chosen: Set<Instance>, marked: Instance | undefined): Set<Instance> {
  const begun = instancesIn(reach).filter((each) =>
    each.parent === marked?.parent ? marked.state === "success" : hasBegun(each),
  );
  return new Set([...[...chosen].filter(({ state }) => state !== "pending"), ...begun].map(({ parent }) => parent));
}

/** Whether an event that this wait has, or is sent from an old URL, answers to work that is being done again. */
export const isEventOutdated = (
  wait: Instance,
  { redone, outdated }: Pick<ClearPlan, "redone" | "outdated">,
): boolean => outdated.has(wait) || [...redone].some((task) => task.urlsFor?.includes(wait.shape.id));

/** Whether a task that follows the wait has yet to run, in the graph that the run goes on with. */
function hasWorkAfter(wait: Instance, tasks: TaskShape[], willRun: (task: Instance) => boolean): boolean {
  const reached = new Set([tasks.findIndex(({ id }) => id === wait.shape.id)]);
  return tasks.some(({ id, upstream }, position) => {
    if (!upstream.some((task) => reached.has(task))) return false;
    reached.add(position);
    const follower = wait.run.find(id, -1);
    return !follower || willRun(follower);
  });
}

/** No task may act on an outdated event. So its wait begins again, with the outdated tasks that asked for it. */
function findOutdatedWaits(run: Run, reach: Reach, plan: Pick<ClearPlan, "redone" | "outdated" | "tasks">): Instance[] {
  const willRun = (task: Instance): boolean => reach.has(task) || !isTaskFinished(task.state);
  const { tasks = run.graph.tasks } = plan;
  return run.tasks
    .filter((task) => task.shape.kind === "event" && (task.outdated || isEventOutdated(task, plan)))
    .filter((wait) => willRun(wait) || (wait.state === "success" && hasWorkAfter(wait, tasks, willRun)))
    .flatMap((wait) => [
      wait,
      ...run.tasks.filter(
        (task) => task.urlsFor?.includes(wait.shape.id) && (task.outdated || plan.outdated.has(task)),
      ),
    ])
    .filter((task) => task.state === "success" && !reach.has(task));
}

export function planClear(state: DagState, run: Run, wish: Wish): ClearPlan {
  const { downstream, marked, fresh = false } = wish;
  for (const chosen = new Set(wish.chosen); ;) {
    const reach = spread(run, chosen, downstream, marked);
    const redone = findRedone(reach, chosen, marked);
    const outdated = descendants(run, redone);
    const cleared = [...reach.keys()].filter((task) => task !== marked?.parent);
    const clearedIds = wish.keepsGraph ? [] : cleared.map(({ shape }) => shape.id);
    const rewiring = rewire(state, run.graph, clearedIds);
    const tasksNamed = (ids: string[] = []): Instance[] => ids.flatMap((id) => run.find(id, -1) ?? []);
    const more = [
      ...findOutdatedWaits(run, reach, { redone, outdated, tasks: rewiring?.tasks }),
      ...tasksNamed(rewiring?.replaced),
      ...tasksNamed(rewiring?.rewired).filter((task) => !isTaskFinished(task.state)),
    ].filter((task) => !chosen.has(task));
    for (const task of more) chosen.add(task);
    if (more.length > 0) continue;

    const resets = instancesIn(reach).filter((each) => each.parent !== marked?.parent && needsReset(each, fresh));
    return { resets, redone, outdated, tasks: rewiring?.tasks, fresh };
  }
}

/** One that was cleared before, and has not begun again, still has its keys. */
const needsReset = (instance: Instance, fresh: boolean): boolean =>
  instance.state !== "pending" || (fresh && instance.clears !== undefined);

/** The whole run begins again, with today's graph. */
export function planRerun(state: DagState, run: Run, fresh: boolean): ClearPlan {
  const resets = run.tasks.filter((task) => needsReset(task, fresh));
  const redone = new Set(resets);
  const today = run.tasks.length > 0 && state.spec ? todaysShapes(state) : run.graph.tasks;
  const tasks = JSON.stringify(today) === JSON.stringify(run.graph.tasks) ? undefined : today;
  return { resets, redone, outdated: descendants(run, redone), tasks, fresh };
}
