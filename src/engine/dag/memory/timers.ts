import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { dueRange, firstTime, NEVER } from "../../kernel/storage/store.ts";
import type { InstancePage, Run } from "../model/run.ts";
import { pageInKey, prefixes } from "../storage/keys.ts";

/** When the next timer of a run or an instance is due. These are bounds: a timer that has gone is noticed when it comes. */
export class Timers {
  readonly #state: ObjectState;
  #inMemoryAt = NEVER;
  #awayAt = NEVER;

  constructor(state: ObjectState) {
    this.#state = state;
    this.#findAway();
  }

  get dueAt(): number {
    return Math.min(this.#inMemoryAt, this.#awayAt);
  }

  watch(run: Run, at: number, page?: InstancePage): void {
    if (page && at < page.dueAt) page.dueAt = at;
    if (at < run.dueAt) run.dueAt = at;
    if (at < this.#inMemoryAt) this.#inMemoryAt = at;
  }

  /** For when the last run leaves memory, so that a lease that has ended does not wake the object. */
  forgetInMemory(): void {
    this.#inMemoryAt = NEVER;
  }

  watchAway(at: number): void {
    this.#awayAt = Math.min(this.#awayAt, at);
  }

  /** `wake` takes a run or a page of items into memory, and returns its weight. What one step leaves stays due. */
  wakeDue(wake: (runId: string, page: number) => number): void {
    const { store, sizes, now } = this.#state;
    if (this.#awayAt > now) return;
    for (const prefix of [prefixes.asleep, prefixes.asleepItems]) {
      let weight = 0;
      for (const [key, runId] of store.list(dueRange(prefix, now, sizes.rowsPerScan))) {
        weight += wake(runId, pageInKey(key));
        if (weight >= sizes.step / 4) break;
      }
    }
    this.#findAway();
  }

  /** Calls `fire` for each of the runs in memory that may have a timer due, with the pages that may. */
  forEachDue(runs: Iterable<Run>, fire: (run: Run, pages: InstancePage[]) => void): void {
    const { now } = this.#state;
    if (this.#inMemoryAt > now) return;
    this.#inMemoryAt = NEVER;
    for (const run of runs) {
      if (run.dueAt <= now) {
        const pages = [...run.pages.values()].filter((page) => page.isResident && page.dueAt <= now);
        fire(run, pages);
        for (const page of pages) page.dueAt = page.nextTimer();
        run.dueAt = Math.min(run.header.timeoutAt ?? NEVER, run.header.deadlineAt ?? NEVER);
        for (const page of run.pages.values()) run.dueAt = Math.min(run.dueAt, page.dueAt);
      }
      this.watch(run, run.dueAt);
    }
  }

  #findAway(): void {
    const { store } = this.#state;
    this.#awayAt = Math.min(firstTime(store, prefixes.asleep), firstTime(store, prefixes.asleepItems));
  }
}
