// Records on their way to history. They are stored by the commit that causes them and removed once history has them.
import type { HistoryRecord } from "../../../contract/history.ts";
import type { Sizes } from "../../../contract/sizes.ts";
import { backoffMs, doubling } from "../time/backoff.ts";
import type { Meta } from "./meta.ts";
import { NEVER, sortable, type Store } from "./store.ts";

const PREFIX = "outbox/";
const BATCH_ROWS = 200;

/** Long enough for a short run to reach history once, finished, and not once per step. */
const SEND_DELAY_MS = 500;
/** Long enough for a slow queue's ticket, and short of the 10 s after which an idle object leaves memory. */
const LONGEST_DELAY_MS = 8_000;
const RETRY = doubling(1_000, 60_000);
/** If the object is evicted during a send, the alarm set for this time sends again. */
const SEND_WATCH_MS = 30_000;
/** How long a send that has not answered is left alone before the next look. */
const STALLED_MS = 10_000;

export interface HistoryBatch {
  records: HistoryRecord[];
  /** Called in a commit once the write has ended. */
  settle: (written: boolean) => void;
}

interface OutboxOwner {
  readonly store: Store;
  readonly sizes: Sizes;
  readonly meta: Meta;
  readonly now: number;
  nextId(): number;
}

export class Outbox {
  readonly #owner: OutboxOwner;
  /** Stored once a write has failed, so that a restart does not hide how old the lag is. */
  readonly #stored: { stuckSince: number | undefined };
  #unsaved = "";
  #sendAt = NEVER;
  #behindSince = NEVER;
  #caughtUpTo = 0;
  #failures = 0;

  constructor(owner: OutboxOwner) {
    this.#owner = owner;
    this.#stored = owner.meta.part<{ stuckSince: number | undefined }>({ stuckSince: undefined });
    if (this.#hasRows() || this.#stored.stuckSince !== undefined) this.schedule();
  }

  get sendAt(): number {
    return this.#sendAt;
  }

  get isFailing(): boolean {
    return this.#failures > 0;
  }

  /** The age of the oldest change that history may lack. */
  get lagMs(): number {
    return Math.max(0, this.#owner.now - (this.#stored.stuckSince ?? this.#behindSince));
  }

  /** Whether history has all that was committed up to this time. */
  hasSent(time: number): boolean {
    return this.#behindSince === NEVER || this.#caughtUpTo > time;
  }

  add(record: HistoryRecord): void {
    const text = JSON.stringify(record);
    if (this.#unsaved.length + text.length > this.#owner.sizes.outboxRowLength) this.save();
    this.#unsaved += this.#unsaved === "" ? text : `,${text}`;
  }

  /** Notes that history lacks something. */
  schedule(since: number = this.#owner.now): void {
    this.#behindSince = Math.min(this.#behindSince, since);
    if (this.#sendAt === NEVER) this.#sendAt = since + SEND_DELAY_MS;
  }

  /** For a change that another is about to follow, so that one send has both. */
  putOff(until: number): void {
    if (this.#sendAt !== NEVER)
      this.#sendAt = Math.max(this.#sendAt, Math.min(until, this.#behindSince + LONGEST_DELAY_MS));
  }

  /** For when a send is due while the last has not answered. */
  keepWaiting(): void {
    this.#sendAt = this.#owner.now + STALLED_MS;
  }

  save(): void {
    if (this.#unsaved === "") return;
    this.#owner.store.put(PREFIX + sortable(this.#owner.nextId()), `[${this.#unsaved}]`);
    this.#unsaved = "";
    this.schedule();
  }

  /** The oldest stored records, then what `extra` adds. `isBehind` says whether `extra` has more. */
  take(extra: HistoryBatch, isBehind: () => boolean): HistoryBatch {
    const { store, sizes, now: takenAt } = this.#owner;
    const keys: string[] = [];
    const records: HistoryRecord[] = [];
    // A few rows at a time, since each can be large.
    for (let length = 0; length < sizes.historyBatchLength && keys.length < BATCH_ROWS;) {
      const rows = store.list({ prefix: PREFIX, startAfter: keys.at(-1), limit: 4 });
      if (rows.length === 0) break;
      for (const [key, text] of rows) {
        keys.push(key);
        length += text.length;
        for (const record of JSON.parse(text) as HistoryRecord[]) records.push(record);
      }
    }
    const tookAll = !isBehind() && !this.#hasRows(keys.at(-1));
    this.#sendAt = takenAt + SEND_WATCH_MS;

    const settle = (written: boolean): void => {
      const { now } = this.#owner;
      this.#failures = written ? 0 : this.#failures + 1;
      this.#stored.stuckSince = written ? undefined : (this.#stored.stuckSince ?? Math.min(takenAt, this.#behindSince));
      if (written) for (const key of keys) store.delete(key);
      extra.settle(written);
      if (!written) this.#sendAt = now + backoffMs(RETRY, this.#failures - 1);
      else if (!tookAll) this.#sendAt = now;
      else {
        this.#sendAt = this.#behindSince = NEVER;
        this.#caughtUpTo = takenAt;
        if (isBehind() || this.#hasRows()) this.schedule(takenAt);
      }
    };
    return { records: records.concat(extra.records), settle };
  }

  #hasRows(startAfter?: string): boolean {
    return this.#owner.store.list({ prefix: PREFIX, startAfter, limit: 1 }).length > 0;
  }
}
