import type { TaskShape, TaskSpec } from "../../../contract/spec.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { readJson } from "../../kernel/storage/store.ts";
import { buildGraph, shapeOf, type Graph } from "../model/graph.ts";
import { keys } from "./keys.ts";

/** Each version of a DAG's shape is stored once, and a run points to its own. */
export class Graphs {
  readonly #state: ObjectState;
  readonly #specs: ReadonlyMap<string, TaskSpec>;
  readonly #stored: { graphId: number };
  readonly #known = new Map<number, Graph>();
  readonly #onNewVersion: () => void;
  #current: Graph | undefined;

  constructor(state: ObjectState, specs: ReadonlyMap<string, TaskSpec>, onNewVersion: () => void) {
    this.#state = state;
    this.#specs = specs;
    this.#stored = state.meta.part({ graphId: 0 });
    this.#onNewVersion = onNewVersion;
  }

  get todaysShapes(): TaskShape[] {
    return [...this.#specs.values()].map(shapeOf);
  }

  /** False may also mean that it is not known yet. */
  isCurrent(graph: Graph): boolean {
    return graph === this.#current;
  }

  byId(id: number): Graph {
    const known = this.#known.get(id);
    if (known) return known;
    const graph = buildGraph(id, readJson<TaskShape[]>(this.#state.store, keys.graph(id)) ?? [], this.#specs);
    if (id > 0) this.#known.set(id, graph);
    return graph;
  }

  /** The graph of today's code, which is stored if it is new. */
  current(): Graph {
    if (this.#current) return this.#current;
    const { store } = this.#state;
    const text = JSON.stringify(this.todaysShapes);
    if (store.get(keys.graph(this.#stored.graphId)) !== text) {
      store.put(keys.graph(++this.#stored.graphId), text);
      this.#onNewVersion();
    }
    return (this.#current = this.byId(this.#stored.graphId));
  }

  /** A graph that is partly old and partly today's belongs to one run, and has a negative id. */
  for(tasks: TaskShape[]): Graph {
    const text = JSON.stringify(tasks);
    if (text === JSON.stringify(this.todaysShapes)) return this.current();
    const id = -this.#state.nextId();
    this.#state.store.put(keys.graph(id), text);
    return this.byId(id);
  }

  release({ id }: Graph): void {
    if (id < 0) this.#state.store.delete(keys.graph(id));
  }
}
