import type { Timetable } from "../../../contract/spec.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import type { Standing } from "./standing.ts";

/** Every tick up to `cursor` has been dealt with. It only moves forward. */
export interface Cursor {
  signature: string;
  cursor: number;
  next?: number;
  /** An alert has gone out for the ticks that are being skipped. */
  skipping?: true;
  /** The last tick that was run or skipped. */
  lastTick?: number;
  /** After a change of schedule, where the next interval starts. */
  joinFrom?: number;
}

interface Stored {
  schedule: Cursor | undefined;
  /** The range of ticks whose runs have been removed, so that a backfill cannot tell whether they ran. */
  removedTicks: { from: number; to: number } | undefined;
  /** Those of them that lie beyond the cursor, exactly, for catchup to pass over. */
  removedAhead: [from: number, to: number][] | undefined;
}

/** How far the schedule has got, and what is kept of ticks whose runs were pruned or deleted. */
export class Ticks {
  readonly #stored: Stored;
  readonly #timetable: Timetable | undefined;
  readonly #standing: Standing;

  constructor(state: ObjectState, timetable: Timetable | undefined, standing: Standing) {
    this.#stored = state.meta.part<Stored>({ schedule: undefined, removedTicks: undefined, removedAhead: undefined });
    this.#timetable = timetable;
    this.#standing = standing;
  }

  /** Undefined if the DAG has never had a schedule. */
  get position(): Readonly<Cursor> | undefined {
    return this.#stored.schedule;
  }

  get removed(): Readonly<Stored["removedTicks"]> {
    return this.#stored.removedTicks;
  }

  get nextAt(): number | undefined {
    return this.#standing.isPaused ? undefined : this.#stored.schedule?.next;
  }

  change(change: Partial<Cursor>): Readonly<Cursor> {
    return Object.assign((this.#stored.schedule ??= { signature: "", cursor: -NEVER }), change);
  }

  moveTo(to: number): void {
    const cursor = Math.max(this.position?.cursor ?? to, to);
    this.change({ cursor, next: this.#timetable?.next(cursor) });
    this.#standing.changed();
  }

  /** For a tick that was run or skipped. */
  pass(tick: number): void {
    this.change({ lastTick: tick, joinFrom: undefined });
  }

  /** Keeps what is needed so that removing a tick's run never makes that tick run again. */
  noteRemoved(tick: number, previousTick: number): void {
    const stored = this.#stored;
    const { from = tick, to = tick } = stored.removedTicks ?? {};
    stored.removedTicks = { from: Math.min(from, tick), to: Math.max(to, tick) };
    const cursor = stored.schedule?.cursor ?? NEVER;
    if (tick <= cursor) return;
    const ranges = (stored.removedAhead = stored.removedAhead?.filter(([, end]) => end > cursor) ?? []);
    const adjoining = ranges.find(([, end]) => end === previousTick);
    if (adjoining) adjoining[1] = tick;
    else ranges.push([tick, tick]);
  }

  /** A tick that catchup has not reached can only have been removed after a backfill ran it. */
  wasRemoved(tick: number): boolean {
    return this.#stored.removedAhead?.some(([from, to]) => from <= tick && tick <= to) ?? false;
  }

  mayHaveBeenRemoved(from: number, to: number): boolean {
    const { removed } = this;
    return removed !== undefined && from <= removed.to && to >= removed.from;
  }
}
