// Each version of a DAG's shape is stored once, and a run points to the one that it started with.
import type { TaskShape, TaskSpec } from "../../contract/spec.ts";
import { readJson } from "../../engine/kernel/store.ts";
import { keys } from "./keys.ts";
import type { DagState } from "./state.ts";

export interface Graph {
  id: number;
  tasks: TaskShape[];
  /** Today's settings for each task. */
  specs: (TaskSpec | undefined)[];
  downstream: number[][];
  indexOf: Map<string, number>;
}

type Form = { kind: TaskShape["kind"]; each?: unknown };

/** A task that has become another kind of task cannot stand in for its old self. */
export const isSameForm = (a: Form, b: Form): boolean =>
  a.kind === b.kind && (a.each === undefined) === (b.each === undefined);

function buildGraph(state: DagState, id: number, tasks: TaskShape[]): Graph {
  const downstream = tasks.map((): number[] => []);
  tasks.forEach((task, index) => {
    for (const upstream of task.upstream) downstream[upstream]?.push(index);
  });
  const specs = tasks.map((task) => {
    const spec = state.specs.get(task.id);
    return spec && isSameForm(spec, task) ? spec : undefined;
  });
  const graph = { id, tasks, specs, downstream, indexOf: new Map(tasks.map((task, index) => [task.id, index])) };
  if (id > 0) state.graphs.set(id, graph);
  return graph;
}

export const graphById = (state: DagState, id: number): Graph =>
  state.graphs.get(id) ?? buildGraph(state, id, readJson<TaskShape[]>(state.store, keys.graph(id)) ?? []);

export const shapeOf = ({ id, kind, upstream, inputs, triggerRule, each }: TaskShape): TaskShape => ({
  id,
  kind,
  upstream,
  inputs,
  triggerRule,
  each,
});

export const todaysShapes = (state: DagState): TaskShape[] => (state.spec?.tasks ?? []).map(shapeOf);

/** The graph of today's code, which is stored if it is new. */
export function currentGraph(state: DagState): Graph {
  if (state.currentGraph) return state.currentGraph;
  const text = JSON.stringify(todaysShapes(state));
  if (state.store.get(keys.graph(state.meta.graphId)) !== text) {
    state.store.put(keys.graph(++state.meta.graphId), text);
    // So that history lists the DAG, even if it leaves the code before a run has ended.
    state.statusChanged();
  }
  return (state.currentGraph = graphById(state, state.meta.graphId));
}

/** A graph that is partly old and partly today's belongs to one run, and has a negative id. */
export function graphFor(state: DagState, tasks: TaskShape[]): Graph {
  const text = JSON.stringify(tasks);
  if (text === JSON.stringify(todaysShapes(state))) return currentGraph(state);
  const id = -state.nextId();
  state.store.put(keys.graph(id), text);
  return buildGraph(state, id, tasks);
}

export function removeOwnGraph(state: DagState, { id }: Graph): void {
  if (id < 0) state.store.delete(keys.graph(id));
}
