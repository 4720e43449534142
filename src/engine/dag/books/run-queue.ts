import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { sortable } from "../../kernel/storage/store.ts";
import type { RunHeader } from "../model/header.ts";
import { keys, prefixes, sortableDate } from "../storage/keys.ts";

const DATED_ENTRY_PARTS = 4;

export interface QueueEntry {
  runId: string;
  isBackfill: boolean;
}

/** The runs that wait to start, and for each ordering key its runs. A run's header holds its places in both. */
export class RunQueue {
  readonly #state: ObjectState;
  /** Null if the queue is empty, and undefined if that is not known. */
  #first: QueueEntry | null | undefined;
  #mayHaveUndated = true;
  #isWorthALook = true;

  constructor(state: ObjectState) {
    this.#state = state;
  }

  first(): QueueEntry | undefined {
    if (this.#first === undefined) {
      const [entry] = this.#state.store.list({ prefix: prefixes.queued, limit: 1 });
      this.#first = entry ? { runId: entry[1], isBackfill: entry[0].startsWith(`${prefixes.queued}1`) } : null;
    }
    return this.#first ?? undefined;
  }

  /** Live runs go before a backfill's. By date, all go by their logical date. */
  add(header: RunHeader, order: "live" | "backfill" | "date"): void {
    const place =
      order === "date"
        ? `0/${sortableDate(header.logicalDate)}/${sortable(header.seq)}`
        : `${order === "live" ? 0 : 1}/${sortable(this.#state.nextId())}`;
    header.queueEntry = prefixes.queued + place;
    this.#state.store.put(header.queueEntry, header.runId);
    if (order === "date" || !this.#first || this.#first.isBackfill) this.#first = undefined;
    this.#isWorthALook = true;
  }

  remove(header: RunHeader): void {
    if (header.queueEntry === undefined) return;
    this.#state.store.delete(header.queueEntry);
    header.queueEntry = this.#first = undefined;
    this.#isWorthALook = true;
  }

  /** A run that was queued before a deploy added `dependsOnPast`. */
  firstUndated(): string | undefined {
    if (!this.#mayHaveUndated) return undefined;
    // Entries without a date sort before those with one, except a backfill's, which sort after.
    const ends = [false, true].flatMap((reverse) =>
      this.#state.store.list({ prefix: prefixes.queued, limit: 1, reverse }),
    );
    const runId = ends.find(([entry]) => entry.split("/").length < DATED_ENTRY_PARTS)?.[1];
    this.#mayHaveUndated = runId !== undefined;
    return runId;
  }

  /** A running run has come to wait only for an earlier one, which may be in the queue. */
  noteStuckRun(): void {
    this.#isWorthALook = true;
  }

  /** Whether, since the last time, a running run may have come to be in the way of the first. */
  takeLook(): boolean {
    const isWorthIt = this.#isWorthALook;
    this.#isWorthALook = false;
    return isWorthIt;
  }

  firstWithKey(key: string): string | undefined {
    return this.#state.store.list({ prefix: keys.orderingKey(key), limit: 1 })[0]?.[1];
  }

  placeUnderKey(header: RunHeader, key: string, place: number): void {
    this.removeFromKey(header);
    header.keyEntry = keys.orderingKey(key) + sortable(place);
    this.#state.store.put(header.keyEntry, header.runId);
  }

  removeFromKey(header: RunHeader): void {
    if (header.keyEntry !== undefined) this.#state.store.delete(header.keyEntry);
    header.keyEntry = undefined;
  }
}
