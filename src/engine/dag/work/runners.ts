import type { Settings } from "../../../contract/spec.ts";

/** A runner that has not begun by then no longer counts. */
export const RUNNER_START_MS = 2_000;
/** It may still be computing, or waiting for a late alarm, and a start would then wait too. */
const AVOID_MS = 5 * 60_000;

/** The runner that takes only urgent work, so that slow tasks cannot fill them all. Few runners have none to spare. */
export const EXPRESS_RUNNER = "express";
const FEWEST_WITH_EXPRESS = 8;
/** Among many alarms one is likely to be late, so a spare runner starts with each so many. */
const RUNNERS_A_SPARE = 16;

/**
 * The RunnerObjects that work for one lane, so that there are never more than `maxRunners`. Not stored.
 * They are numbered, and the lowest free numbers are used, since an object that exists starts much sooner than a new one.
 */
export class Runners {
  readonly #clock: { readonly now: number };
  readonly #settings: Settings;
  /** When each stops counting, unless it is heard of again. */
  readonly #working = new Map<string, number>();
  readonly #starting = new Map<string, number>();
  /** Those that fell silent, and until when their numbers are not used. */
  readonly #avoided = new Map<string, number>();

  constructor(clock: { readonly now: number }, settings: Settings) {
    this.#clock = clock;
    this.#settings = settings;
  }

  /** `silentMs` is how long its tasks may keep it from calling. */
  noteWorking(id: string, silentMs: number): void {
    if (!this.#working.has(id)) this.noteGone(id);
    this.#working.set(id, this.#clock.now + silentMs);
  }

  noteGone(id: string): void {
    for (const list of [this.#working, this.#starting, this.#avoided]) list.delete(id);
  }

  /** How many are on their way. */
  get startingCount(): number {
    return this.#starting.size;
  }

  /** Returns the ids of those to start, so that this many are on their way. */
  start(wanted: number, isUrgent: boolean): string[] {
    const { now } = this.#clock;
    this.#dropSilent(this.#starting);
    if (this.#starting.size >= wanted) return [];
    this.#dropSilent(this.#working);
    const { maxRunners } = this.#settings;
    const isReserved =
      maxRunners >= FEWEST_WITH_EXPRESS && !this.#working.has(EXPRESS_RUNNER) && !this.#starting.has(EXPRESS_RUNNER);
    const most = Math.min(
      wanted + Math.floor(wanted / RUNNERS_A_SPARE),
      maxRunners - this.#working.size - Number(isReserved),
    );
    if (isReserved && isUrgent && most <= 0) {
      this.#starting.set(EXPRESS_RUNNER, now + RUNNER_START_MS);
      return [EXPRESS_RUNNER];
    }
    const ids: string[] = [];
    for (let number = 0; this.#starting.size < most; number++) {
      const id = String(number);
      if (this.#working.has(id) || this.#starting.has(id) || (this.#avoided.get(id) ?? 0) > now) continue;
      this.#starting.set(id, now + RUNNER_START_MS);
      ids.push(id);
    }
    return ids;
  }

  #dropSilent(list: Map<string, number>): void {
    const { now } = this.#clock;
    for (const [id, until] of list) {
      if (until > now) continue;
      list.delete(id);
      this.#avoided.set(id, now + AVOID_MS);
    }
  }
}
