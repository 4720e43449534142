// Draws the versions of one DAG as plain data. A task keeps its role in all of them, and changes its wiring.
import type { Random } from "../../random.ts";

const rules = ["none_failed", "all_done", "one_success"] as const;

export interface TaskPlan {
  id: string;
  /** A "list" gives items, "compute" a value, and "pay" a value with the outside service's receipt. */
  role: "list" | "compute" | "pay" | "wait" | "sleep";
  after: string[];
  /** Those of `after` whose values its code reads. */
  reads: string[];
  each?: string;
  rule: "all_success" | (typeof rules)[number];
  /** Its `itemKey` is the item's name. */
  keyedByName: boolean;
  /** Its code carries on if reading an input throws. */
  catches: boolean;
  failRate: number;
  retries: number;
  concurrency?: number;
  /** For a wait: the task that hands out its URL. */
  urlFrom?: string;
}

/** The tasks of one version, each after its upstream tasks. */
export type Version = TaskPlan[];

const hasCode = ({ role }: TaskPlan): boolean => role !== "wait" && role !== "sleep";
export const givesList = ({ role, each }: TaskPlan): boolean => role === "list" || each !== undefined;
const canMap = ({ role }: TaskPlan): boolean => role === "compute" || role === "pay";

function wire(random: Random, task: TaskPlan, earlier: Version): TaskPlan {
  const sources = earlier.filter(givesList);
  const source = random.chance(0.6) ? sources.at(-1) : random.pick(sources);
  const each = canMap(task) && random.chance(0.65) ? source?.id : undefined;
  const chanceToFollow = (other: TaskPlan) => (other.id === each ? 0.1 : other === earlier.at(-1) ? 0.65 : 0.25);
  const upstream = earlier.filter((other) => random.chance(chanceToFollow(other)));
  const askers = earlier.filter((other) => hasCode(other) && other.role !== "list");
  return {
    ...task,
    each,
    after: upstream.map(({ id }) => id),
    reads: upstream.filter(({ role }) => role !== "sleep" && random.chance(0.8)).map(({ id }) => id),
    rule: upstream.length > 0 && random.chance(0.25) ? random.pick(rules) : "all_success",
    urlFrom: task.role === "wait" && random.chance(0.7) ? random.pick(askers)?.id : undefined,
  };
}

function drawTask(random: Random, id: string, earlier: Version): TaskPlan {
  const roles = ["list", "compute", "compute", "pay", "pay", "pay", "pay", "wait", "wait", "sleep"] as const;
  const task: TaskPlan = {
    id,
    role: earlier.length === 0 && random.chance(0.75) ? "list" : random.pick(roles),
    after: [],
    reads: [],
    rule: "all_success",
    keyedByName: random.chance(0.3),
    catches: random.chance(0.3),
    failRate: random.pick([0, 0, 0, 0.1, 0.4]),
    retries: random.int(0, 1),
    concurrency: random.maybe(0.25, () => 1),
  };
  return wire(random, task, earlier);
}

/** Drops the edges to tasks that are gone, or that now come later. */
function mendEdges(tasks: Version): Version {
  const mended: Version = [];
  for (const task of tasks) {
    const find = (id: string | undefined) => mended.find((other) => other.id === id);
    const after = task.after.filter(find);
    const source = find(task.each);
    mended.push({
      ...task,
      after,
      reads: task.reads.filter(find),
      each: source && givesList(source) ? source.id : undefined,
      rule: after.length > 0 ? task.rule : "all_success",
    });
  }
  return mended;
}

function drawChange(random: Random, tasks: Version, newId: string): Version {
  const at = random.int(0, tasks.length - 1);
  const [before, task, rest] = [tasks.slice(0, at), tasks[at]!, tasks.slice(at + 1)];
  switch (random.pick(["add", "add", "remove", "rewire", "rewire", "changeRule", "move"] as const)) {
    case "add": {
      const added = drawTask(random, newId, before);
      const reads = added.role === "sleep" ? task.reads : [...task.reads, newId];
      return [...before, added, { ...task, after: [...task.after, newId], reads }, ...rest];
    }
    case "remove":
      return tasks.length > 2 ? [...before, ...rest] : tasks;
    case "rewire":
      return [...before, wire(random, task, before), ...rest];
    case "changeRule":
      return [...before, { ...task, rule: random.pick(["all_success", ...rules] as const) }, ...rest];
    // This can turn an edge round, so that old and new wiring together make a cycle.
    case "move":
      return [...before, ...rest, wire(random, task, [...before, ...rest])];
  }
}

export function drawVersions(random: Random): Version[] {
  let tasks: Version = [];
  random.times(3, 6, (index) => tasks.push(drawTask(random, `t${index}`, tasks)));
  const versions = [tasks];
  let nextId = tasks.length;
  random.times(0, 2, () => {
    random.times(1, 2, () => (tasks = mendEdges(drawChange(random, tasks, `t${nextId++}`))));
    versions.push(tasks);
  });
  // A rollback brings back tasks that a run may have dropped.
  if (versions.length > 1 && random.chance(0.3)) versions.push(versions.at(-2)!);
  return versions;
}
