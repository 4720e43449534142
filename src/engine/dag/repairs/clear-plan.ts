// All that a clear or a mark would do, worked out before anything changes.
import type { TaskShape } from "../../../contract/spec.ts";
import type { InstanceRef } from "../../../contract/views/instance.ts";
import type { Dag } from "../dag.ts";
import type { Instance, Run } from "../model/run.ts";
import { rewire } from "../tasks/wiring.ts";
import { addToReach, descendants, spread, type Reach } from "./followers.ts";
import { pairsToRedo, pairsToRenew } from "./pairs.ts";

export interface ClearPlan {
  /** In order. A whole task stands also for all its items. */
  resets: Reach;
  /** The tasks whose results are being taken back, and those that follow them. */
  redone: Set<Instance>;
  outdated: Set<Instance>;
  /** The graph that the run goes on with, if that is another one. */
  tasks?: TaskShape[];
  /** The tasks that get new idempotency keys. */
  fresh: Set<Instance>;
  /** The tasks that get other inputs, though their upstream tasks may stay as they are. */
  rewired: Set<Instance>;
}

interface Wish {
  chosen: Reach;
  downstream: boolean;
  fresh?: boolean;
  marked?: Instance;
  keepsGraph?: boolean;
}

export const refsIn = (reach: Reach): InstanceRef[] =>
  [...reach].flatMap(([task, part]) =>
    part === "whole" ? task.ref : [...part].map((mapIndex) => ({ ...task.ref, mapIndex })),
  );

function narrow(dag: Dag, reach: Reach, test: (instance: Instance) => boolean): Reach {
  const narrowed: Reach = new Map();
  for (const [task, part] of reach) {
    const instances = part === "whole" ? [task] : [...part].map((mapIndex) => task.run.item(task, mapIndex));
    for (const instance of instances) if (test(instance)) addToReach(narrowed, instance);
    dag.runs.dropCopies(task);
  }
  return narrowed;
}

const hasBegun = ({ tries, state, urlsFor }: Instance): boolean =>
  // An execution that was lost opens no try.
  tries.isOpen || state === "running" || state === "success" || urlsFor !== undefined;

/** A mark of a task that had no result only says what its last try did, so that try's URLs and events still count. */
function findRedone(dag: Dag, reach: Reach, chosen: Reach, marked: Instance | undefined): Set<Instance> {
  const begun = narrow(dag, reach, (each) =>
    each.parent === marked?.parent ? marked.state === "success" : hasBegun(each),
  );
  return new Set([...narrow(dag, chosen, ({ state }) => state !== "pending").keys(), ...begun.keys()]);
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
  const willRun = (task: Instance): boolean => reach.has(task) || !task.ended;
  const { tasks = run.graph.tasks } = plan;
  const askersOf = ({ shape }: Instance): Instance[] =>
    run.tasks.filter((task) => task.urlsFor?.includes(shape.id) && (task.ended?.outdated || plan.outdated.has(task)));
  return run.tasks
    .filter((task) => task.shape.kind === "event" && (task.ended?.outdated || isEventOutdated(task, plan)))
    .filter((wait) => willRun(wait) || (wait.state === "success" && hasWorkAfter(wait, tasks, willRun)))
    .flatMap((wait) => [wait, ...askersOf(wait)])
    .filter((task) => task.state === "success" && !reach.has(task));
}

export function planClear(dag: Dag, run: Run, wish: Wish): ClearPlan {
  const { downstream, marked, fresh = false } = wish;
  const wide = new Set(downstream ? wish.chosen.keys() : []);
  for (const chosen = new Map(wish.chosen); ;) {
    const reach = spread(dag, run, chosen, wide, marked);
    const redone = findRedone(dag, reach, chosen, marked);
    const outdated = descendants(run, redone);
    const cleared = [...reach.keys()].filter((task) => task !== marked?.parent);
    const rewiring = rewire(dag, run.graph, wish.keepsGraph ? [] : cleared.map(({ shape }) => shape.id));
    const tasksNamed = (ids: string[] = []): Instance[] => ids.flatMap((id) => run.find(id, -1) ?? []);
    const more = [
      ...findOutdatedWaits(run, reach, { redone, outdated, tasks: rewiring?.tasks }),
      ...tasksNamed(rewiring?.replaced),
      ...tasksNamed(rewiring?.rewired).filter((task) => !task.ended),
    ].filter((task) => chosen.get(task) !== "whole");
    if (downstream) for (const task of more) wide.add(task);
    more.push(...pairsToRedo(run, cleared).filter((task) => chosen.get(task) !== "whole" && task !== marked?.parent));
    for (const task of more) chosen.set(task, "whole");
    if (more.length > 0) continue;

    const resets = narrow(dag, reach, (each) => each.parent !== marked?.parent && needsReset(each, fresh));
    const rewired = new Set(tasksNamed(rewiring?.rewired));
    return { resets, redone, outdated, rewired, tasks: rewiring?.tasks, fresh: findFresh(run, resets, fresh) };
  }
}

const findFresh = (run: Run, resets: Reach, fresh: boolean): Set<Instance> =>
  new Set([...pairsToRenew(run, resets, fresh), ...(fresh ? resets.keys() : [])]);

/** One that was cleared before, and has not begun again, still has its keys. */
const needsReset = ({ state, clears }: Instance, fresh: boolean): boolean =>
  state !== "pending" || (fresh && clears > 0);

/** The whole run begins again, with today's graph. */
export function planRerun(dag: Dag, run: Run, fresh: boolean): ClearPlan {
  const redone = new Set(run.tasks.filter((task) => needsReset(task, fresh)));
  const resets: Reach = new Map(redone.values().map((task) => [task, "whole"]));
  const today = run.tasks.length > 0 && dag.spec ? dag.graphs.todaysShapes : run.graph.tasks;
  const tasks = JSON.stringify(today) === JSON.stringify(run.graph.tasks) ? undefined : today;
  const rewiredIds = tasks && run.header.hasSteps ? rewire(dag, run.graph, [...run.graph.indexOf.keys()])?.rewired : [];
  const rewired = new Set(rewiredIds?.flatMap((id) => run.find(id, -1) ?? []));
  return { resets, redone, outdated: descendants(run, redone), rewired, tasks, fresh: findFresh(run, resets, fresh) };
}
