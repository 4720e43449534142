import type { DeleteRunRecord } from "../../../contract/history.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { dueRange, firstTime, listJson, NEVER, putJson, sortable } from "../../kernel/storage/store.ts";
import { keys, prefixes } from "./keys.ts";

/** Pruning waits up to this long for more to fall due, so that it does not wake the object for each run. */
const GATHER_MS = 3_600_000;
/** A repeated alert or asset update can come this much later than the first, whatever the retention. */
const SEEN_MS = 7 * 86_400_000;
/** A write by an evicted instance of this object can land after a recent run's removal, so that is sent twice. */
const REMOVE_AGAIN_MS = 5 * 60_000;

const NEAR_RUNS = 2_000;

/** What is kept only for a time: finished runs, ids that have been seen, and removals that are to be sent again. */
export class Retention {
  readonly #state: ObjectState;
  readonly #keepMs: number;
  #dueAt = NEVER;

  constructor(state: ObjectState, keepMs: number) {
    this.#state = state;
    this.#keepMs = keepMs;
    this.#findNext();
  }

  get dueAt(): number {
    return this.#dueAt;
  }

  listFinished(runIds: string[]): void {
    this.#list(prefixes.finished, JSON.stringify(runIds), this.#keepMs);
  }

  /** The ids of the first runs that were put away after this time. */
  firstFinishedSince(at: number): string[] {
    const { store, sizes } = this.#state;
    const range = { prefix: prefixes.finished, startAfter: prefixes.finished + sortable(Math.max(0, at)) };
    const lists = listJson<string[]>(store, { ...range, limit: sizes.rowsPerScan });
    return lists.flatMap(([, runIds]) => runIds).slice(0, NEAR_RUNS);
  }

  removeAgainLater(record: DeleteRunRecord): void {
    this.#list(prefixes.removed, JSON.stringify(record), REMOVE_AGAIN_MS);
  }

  remember(id: string, value: string): void {
    this.#state.store.put(keys.seen(id), value);
    this.#list(prefixes.seenAt, id, SEEN_MS);
  }

  recall(id: string): string | undefined {
    return this.#state.store.get(keys.seen(id));
  }

  /** Whether this is the first time that a message with this id has come. */
  isFirstSight(id: string): boolean {
    if (this.recall(id) !== undefined) return false;
    this.remember(id, "");
    return true;
  }

  /** One step. `pruneRun` deals with a run that may have ended before the given time, and says how large it was. */
  prune(pruneRun: (runId: string, before: number) => number): void {
    const { store, outbox, now } = this.#state;
    if (this.#dueAt > now) return;
    this.#pruneRuns(pruneRun);
    for (const [key, id] of this.#olderThan(prefixes.seenAt, SEEN_MS)) {
      store.delete(key);
      store.delete(keys.seen(id));
    }
    for (const [key, record] of this.#olderThan(prefixes.removed, REMOVE_AGAIN_MS)) {
      store.delete(key);
      outbox.add(JSON.parse(record) as DeleteRunRecord);
    }
    this.#findNext();
  }

  #pruneRuns(pruneRun: (runId: string, before: number) => number): void {
    const { store, sizes, now } = this.#state;
    let weight = 0;
    for (const [key, text] of this.#olderThan(prefixes.finished, this.#keepMs)) {
      const runIds = JSON.parse(text) as string[];
      while (runIds.length > 0 && weight < sizes.step / 4) weight += pruneRun(runIds.shift() ?? "", now - this.#keepMs);
      if (runIds.length > 0) return putJson(store, key, runIds);
      store.delete(key);
    }
  }

  #olderThan(prefix: string, ageMs: number): [key: string, value: string][] {
    const { store, sizes, now } = this.#state;
    return store.list(dueRange(prefix, Math.max(0, now - ageMs), sizes.rowsPerScan));
  }

  #list(prefix: string, value: string, keepMs: number): void {
    const { store, now } = this.#state;
    store.put(`${prefix}${sortable(now)}/${this.#state.nextId()}`, value);
    this.#dueAt = Math.min(this.#dueAt, now + keepMs);
  }

  #findNext(): void {
    const { store, now } = this.#state;
    const after = (prefix: string, keepMs: number): number => Math.min(NEVER, firstTime(store, prefix) + keepMs);
    const at = Math.min(after(prefixes.finished, this.#keepMs), after(prefixes.seenAt, SEEN_MS));
    const gathered = at <= now ? at : Math.min(NEVER, at + Math.ceil(Math.min(GATHER_MS, this.#keepMs / 10)));
    this.#dueAt = Math.min(gathered, after(prefixes.removed, REMOVE_AGAIN_MS));
  }
}
