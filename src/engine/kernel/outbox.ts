// Records on their way to history. They are stored by the commit that causes them and removed once history has them.
import { backoffMs, doubling } from "./time/backoff.ts";
import type { HistoryRecord } from "../../contract/history.ts";
import { NEVER, sortable, type Store } from "./store.ts";

const PREFIX = "outbox/";
/** In characters, which take up to three bytes each: well within a row's 2 MB. */
const ROW_LENGTH = 256 * 1024;
export const BATCH_LENGTH = 1024 * 1024;
const BATCH_ROWS = 200;

/** Long enough for a short run to reach history once, finished, and not once per step. */
const SEND_DELAY_MS = 500;
const RETRY = doubling(1_000, 60_000);
/** If the object is evicted during a send, the alarm set for this time sends again. */
const SEND_WATCH_MS = 30_000;

export interface HistoryBatch {
  records: HistoryRecord[];
  /** Called in a commit once the write has ended. */
  settle: (written: boolean) => void;
}

export class Outbox {
  /** When the next send is due. */
  sendAt = NEVER;
  /** When history first fell behind. */
  behindSince = NEVER;
  /** History has all that was committed before this time. */
  caughtUpTo = 0;
  failures = 0;
  readonly #store: Store;
  #unsaved: HistoryRecord[] = [];

  constructor(store: Store, now: number) {
    this.#store = store;
    if (this.hasRows()) this.schedule(now);
  }

  add(record: HistoryRecord): void {
    this.#unsaved.push(record);
  }

  /** Notes that history lacks something. */
  schedule(now: number): void {
    this.behindSince = Math.min(this.behindSince, now);
    if (this.sendAt === NEVER) this.sendAt = now + SEND_DELAY_MS;
  }

  save(now: number, nextId: () => number): void {
    if (this.#unsaved.length === 0) return;
    const rows: string[] = [""];
    for (const record of this.#unsaved) {
      const text = JSON.stringify(record);
      const row = rows.at(-1) ?? "";
      if (row !== "" && row.length + text.length > ROW_LENGTH) rows.push(text);
      else rows[rows.length - 1] = row === "" ? text : `${row},${text}`;
    }
    for (const row of rows) this.#store.put(PREFIX + sortable(nextId()), `[${row}]`);
    this.#unsaved = [];
    this.schedule(now);
  }

  hasRows(): boolean {
    return this.#store.list({ prefix: PREFIX, limit: 1 }).length > 0;
  }

  /** The oldest stored records, then what `extra` adds. `isBehind` says whether `extra` has more. */
  take(clock: { now: number }, extra: HistoryBatch, isBehind: () => boolean): HistoryBatch {
    const takenAt = clock.now;
    const keys: string[] = [];
    const records: HistoryRecord[] = [];
    // A few rows at a time, since each can be large.
    for (let length = 0; length < BATCH_LENGTH && keys.length < BATCH_ROWS;) {
      const rows = this.#store.list({ prefix: PREFIX, startAfter: keys.at(-1), limit: 4 });
      if (rows.length === 0) break;
      for (const [key, text] of rows) {
        keys.push(key);
        length += text.length;
        for (const record of JSON.parse(text) as HistoryRecord[]) records.push(record);
      }
    }
    const tookAll = !isBehind() && this.#store.list({ prefix: PREFIX, startAfter: keys.at(-1), limit: 1 }).length === 0;
    this.sendAt = takenAt + SEND_WATCH_MS;

    const settle = (written: boolean): void => {
      this.failures = written ? 0 : this.failures + 1;
      if (written) for (const key of keys) this.#store.delete(key);
      extra.settle(written);
      if (!written) this.sendAt = clock.now + backoffMs(RETRY, this.failures - 1);
      else if (!tookAll) this.sendAt = clock.now;
      else {
        this.sendAt = this.behindSince = NEVER;
        this.caughtUpTo = takenAt;
        if (isBehind() || this.hasRows()) this.schedule(takenAt);
      }
    };
    return { records: records.concat(extra.records), settle };
  }
}
