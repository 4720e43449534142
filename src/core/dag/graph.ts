// Each version of a DAG's shape is stored once, and a run points to the one that it started with.
import type { TaskShape, TaskSpec } from "../spec.ts";
import { readJson } from "../store.ts";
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

function buildGraph(state: DagState, id: number, tasks: TaskShape[]): Graph {
  const downstream = tasks.map((): number[] => []);
  tasks.forEach((task, index) => {
    for (const upstream of task.upstream) downstream[upstream]?.push(index);
  });
  const specs = tasks.map((task) => {
    const spec = state.specs.get(task.id);
    // A task that has become another kind of task cannot stand in for its old self.
    return spec?.kind === task.kind && (spec.each === undefined) === (task.each === undefined) ? spec : undefined;
  });
  const graph = { id, tasks, specs, downstream, indexOf: new Map(tasks.map((task, index) => [task.id, index])) };
  state.graphs.set(id, graph);
  return graph;
}

export const graphById = (state: DagState, id: number): Graph =>
  state.graphs.get(id) ?? buildGraph(state, id, readJson<TaskShape[]>(state.store, keys.graph(id)) ?? []);

/** The graph of today's code, which is stored if it is new. */
export function currentGraph(state: DagState): Graph {
  if (state.currentGraph) return state.currentGraph;
  const tasks = (state.spec?.tasks ?? []).map(({ id, kind, upstream, inputs, triggerRule, each }): TaskShape => ({
    id,
    kind,
    upstream,
    inputs,
    triggerRule,
    each,
  }));
  const text = JSON.stringify(tasks);
  if (state.store.get(keys.graph(state.meta.graphId)) !== text) {
    state.store.put(keys.graph(++state.meta.graphId), text);
    // So that history lists the DAG, even if it leaves the code before a run has ended.
    state.statusChanged();
  }
  return (state.currentGraph = buildGraph(state, state.meta.graphId, tasks));
}
