import type { TaskShape, TaskSpec } from "../../../contract/spec.ts";
import { pairsIn, type Pair } from "./teardowns.ts";

/** One version of a DAG's shape. */
export interface Graph {
  id: number;
  tasks: TaskShape[];
  /** Today's settings for each task, unless it has left the code or become another kind of task. */
  specs: (TaskSpec | undefined)[];
  downstream: number[][];
  indexOf: Map<string, number>;
  pairs: Pair[];
}

type Form = { kind: TaskShape["kind"]; each?: unknown };

export const isSameForm = (a: Form, b: Form): boolean =>
  a.kind === b.kind && (a.each === undefined) === (b.each === undefined);

export const shapeOf = ({
  id,
  kind,
  upstream,
  inputs,
  triggerRule,
  each,
  settled,
  teardownOf,
}: TaskShape): TaskShape => ({
  id,
  kind,
  upstream,
  inputs,
  triggerRule,
  each,
  settled,
  teardownOf,
});

export function buildGraph(id: number, tasks: TaskShape[], today: ReadonlyMap<string, TaskSpec>): Graph {
  const downstream = tasks.map((): number[] => []);
  tasks.forEach((task, index) => {
    for (const upstream of task.upstream) downstream[upstream]?.push(index);
  });
  const specs = tasks.map((task) => {
    const spec = today.get(task.id);
    return spec && isSameForm(spec, task) ? spec : undefined;
  });
  const indexOf = new Map(tasks.map((task, index) => [task.id, index]));
  return { id, tasks, specs, downstream, indexOf, pairs: pairsIn(tasks, indexOf) };
}

/** A teardown is none, and does not keep the task before it from being one. */
export function isLeaf({ tasks, downstream }: Graph, position: number): boolean {
  const isTeardown = (task: number): boolean => tasks[task]?.teardownOf !== undefined;
  return !isTeardown(position) && (downstream[position] ?? []).every(isTeardown);
}

export function compareGraphs(before: TaskShape[], after: TaskShape[] = before): { joins: string[]; leaves: string[] } {
  const onlyIn = (tasks: TaskShape[], others: TaskShape[]): string[] => {
    const otherIds = new Set(others.map(({ id }) => id));
    return tasks.map(({ id }) => id).filter((id) => !otherIds.has(id));
  };
  return { joins: onlyIn(after, before), leaves: onlyIn(before, after) };
}
