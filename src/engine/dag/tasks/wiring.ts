// A run keeps its graph and takes today's code. Here is what happens where the two no longer fit.
import type { TaskShape } from "../../../contract/spec.ts";
import type { ErrorView } from "../../../contract/views/common.ts";
import { Refusal } from "../../kernel/refusal.ts";
import type { Dag } from "../dag.ts";
import { isSameForm, shapeOf, type Graph } from "../model/graph.ts";
import type { Instance } from "../model/run.ts";
import { applyTriggerRule, statesFor } from "./trigger-rules.ts";

/** A task's shape, with the ids of its upstream tasks in place of their positions. */
interface Wiring extends Pick<TaskShape, "id" | "kind" | "triggerRule" | "settled" | "teardownOf"> {
  upstream: string[];
  inputs: string[];
  each?: string;
}

function wiringIn(tasks: TaskShape[], shape: TaskShape): Wiring {
  const { id, kind, triggerRule, upstream, inputs, each, settled, teardownOf } = shape;
  const idOf = (task: number): string => tasks[task]?.id ?? "";
  const source = each === undefined ? undefined : idOf(each);
  return {
    id,
    kind,
    triggerRule,
    upstream: upstream.map(idOf),
    inputs: inputs.map(idOf),
    each: source,
    settled,
    teardownOf,
  };
}

/** What a mapped task's items are made from. */
const listOf = ({ each, settled }: Wiring): string | undefined =>
  each !== undefined && settled?.includes(each) ? `settled(${each})` : each;

function todaysWiring(dag: Dag, taskId: string): Wiring | undefined {
  const spec = dag.specs.get(taskId);
  return spec && wiringIn(dag.spec?.tasks ?? [], spec);
}

export const notDefined = (dag: Dag, { shape }: Instance): ErrorView => ({
  name: "TaskNotDefined",
  message:
    `Task "${shape.id}" is in the graph that this run started with, but the deployed code of DAG "${dag.id}" ` +
    "no longer defines it in that form. Clear the whole run to go on with today's graph, or mark the task.",
});

/** The upstream tasks whose outputs today's code takes as `inputs`, or why this run cannot give it what it needs. */
export function findInputs(dag: Dag, instance: Instance): Instance[] | ErrorView {
  const { run, shape, spec } = instance;
  const { graph } = run;
  if (dag.graphs.isCurrent(graph)) return shape.inputs.map((task) => run.task(task));
  const today = todaysWiring(dag, shape.id);
  if (!spec || !today) return notDefined(dag, instance);
  const lacks = (need: string): ErrorView => ({
    name: "GraphChanged",
    message: `The deployed code of task "${shape.id}" ${need}. Clear the task to give it today's upstream tasks.`,
  });

  const given = new Set(shape.upstream);
  const missing = today.upstream.filter((id) => {
    const task = graph.indexOf.get(id) ?? -1;
    return !given.has(task) || !graph.specs[task];
  });
  if (missing.length > 0) {
    return lacks(
      `needs ${missing.map((id) => `"${id}"`).join(", ")} upstream, which this run's graph does not give it`,
    );
  }
  if (listOf(today) !== listOf(wiringIn(graph.tasks, shape)))
    return lacks(`maps over "${listOf(today)}", unlike this run`);
  const inputs = today.inputs.map((id) => run.task(graph.indexOf.get(id) ?? -1));
  // Its list is there, even while one of that task's other items runs again.
  const states = [...statesFor(today, inputs), ...(today.each === undefined ? [] : ["success" as const])];
  if (applyTriggerRule(today.triggerRule, states) === "run") return inputs;
  const unmet = today.triggerRule === "all_success" ? inputs.find((_, at) => states[at] !== "success") : undefined;
  if (unmet) return lacks(`needs "${unmet.shape.id}" to have succeeded, and it is ${unmet.state}`);
  const found = inputs.map((input) => `"${input.shape.id}" is ${input.state}`).join(", ");
  return lacks(`has the trigger rule ${today.triggerRule}, and ${found}`);
}

function inOrder(wirings: Map<string, Wiring>): TaskShape[] {
  const positions = new Map<string, number>();
  const tasks: TaskShape[] = [];
  const positionOf = (id: string): number => positions.get(id) ?? -1;
  while (tasks.length < wirings.size) {
    const placed = tasks.length;
    for (const wiring of wirings.values()) {
      if (positions.has(wiring.id) || !wiring.upstream.every((id) => positions.has(id))) continue;
      const { upstream, inputs, each } = wiring;
      const links = { upstream: upstream.map(positionOf), inputs: inputs.map(positionOf) };
      positions.set(wiring.id, tasks.length);
      tasks.push(shapeOf({ ...wiring, ...links, each: each === undefined ? undefined : positionOf(each) }));
    }
    if (tasks.length > placed) continue;
    throw new Refusal(
      "conflict",
      "In today's code these tasks follow others that come after them in this run. Clear the whole run instead.",
    );
  }
  return tasks;
}

export interface Rewiring {
  tasks: TaskShape[];
  /** The run's tasks that get other upstream tasks. */
  rewired: string[];
  /** Those that must begin again whole: they have become another kind of task, or map over another list. */
  replaced: string[];
}

/** The run's graph with today's wiring for these tasks, and with the tasks that they need and it lacks. */
export function rewire(dag: Dag, graph: Graph, taskIds: string[]): Rewiring | undefined {
  if (dag.graphs.isCurrent(graph)) return undefined;
  const wirings = new Map(graph.tasks.map((task) => [task.id, wiringIn(graph.tasks, task)]));
  const [rewired, replaced]: [string[], string[]] = [[], []];
  const open = new Set(taskIds);
  for (const id of open) {
    const [old, today] = [wirings.get(id), todaysWiring(dag, id)];
    if (!today) continue;
    for (const upstream of today.upstream) {
      const [known, wanted] = [wirings.get(upstream), dag.specs.get(upstream)];
      if (!known || (wanted && !isSameForm(known, wanted))) open.add(upstream);
    }
    if (JSON.stringify(old) === JSON.stringify(today)) continue;
    wirings.set(id, today);
    if (old) rewired.push(id);
    if (old && (old.kind !== today.kind || listOf(old) !== listOf(today))) replaced.push(id);
  }
  return rewired.length > 0 ? { tasks: inOrder(wirings), rewired, replaced } : undefined;
}
