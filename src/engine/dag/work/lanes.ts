import type { TaskSpec } from "../../../contract/spec.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { distinctParts, sortable } from "../../kernel/storage/store.ts";
import type { Instance, Run } from "../model/run.ts";
import { prefixes } from "../storage/keys.ts";
import type { WorkCounter } from "../memory/load.ts";
import { Lane } from "./lane.ts";
import type { Slots } from "./slots.ts";

const asideOf = (laneName: string): string => `${prefixes.aside}${laneName}/`;

/** All the lanes of a DAG: "" for Bide's own queue, and one for each routed queue. Also the runs that were set aside. */
export class Lanes implements WorkCounter {
  readonly #state: ObjectState;
  readonly #slots: Slots;
  readonly #lanes = new Map<string, Lane>();
  /** For each stored list of runs that had to leave memory with queued instances: the lane that serves it. */
  readonly #aside = new Map<string, string>();

  constructor(state: ObjectState, slots: Slots, tasks: TaskSpec[]) {
    this.#state = state;
    this.#slots = slots;
    for (const name of distinctParts(state.store, prefixes.aside)) {
      this.#aside.set(asideOf(name), tasks.some(({ queue }) => queue === name) ? name : "");
    }
  }

  get hasRunsAside(): boolean {
    return this.#aside.size > 0;
  }

  get queuedCount(): number {
    let count = 0;
    for (const lane of this.#lanes.values()) count += lane.count;
    return count;
  }

  get(name = ""): Lane {
    let lane = this.#lanes.get(name);
    if (!lane) this.#lanes.set(name, (lane = new Lane(this.#state.sizes.turn)));
    return lane;
  }

  hasWork(name: string): boolean {
    return this.get(name).count > 0 || this.#asideList(name) !== undefined;
  }

  count(instance: Instance, sign: 1 | -1): void {
    this.#slots.count(instance, sign);
    if (instance.status.phase === "queued") this.countAway(instance, sign);
  }

  countAway(instance: Instance, change: number): void {
    const lane = this.get(instance.spec?.queue);
    if (change > 0) lane.add(instance, change);
    else lane.remove(instance, -change);
  }

  forget(run: Run): void {
    const { seq, runId } = run.header;
    for (const [name, lane] of this.#lanes) {
      if (!lane.has(run)) continue;
      this.#state.store.put(`${asideOf(name)}${+run.isBackfill}/${sortable(seq)}`, runId);
      this.#aside.set(asideOf(name), name);
    }
  }

  tidy(run: Run): void {
    for (const lane of this.#lanes.values()) lane.tidy(run);
  }

  /** The id of the first run that was set aside from this lane. It may have come back, or ended, since. */
  takeAside(name: string): string | undefined {
    const { store } = this.#state;
    const prefix = this.#asideList(name);
    if (prefix === undefined) return undefined;
    const [first, second] = store.list({ prefix, limit: 2 });
    if (first) store.delete(first[0]);
    if (!second) this.#aside.delete(prefix);
    return first?.[1];
  }

  #asideList(name: string): string | undefined {
    for (const [prefix, servedBy] of this.#aside) if (servedBy === name) return prefix;
    return undefined;
  }
}
