import type { ObjectState } from "../kernel/storage/object-state.ts";
import { dueRange, firstTime, NEVER, sortable } from "../kernel/storage/store.ts";
import { WaitingLine } from "./line.ts";

/** What a pool keeps apart for each key, and once for the tasks that name none. */
export interface Usage {
  heldUntil?: number;
  /** Recent starts, for the rate limit: when each group stops counting, and its size. */
  starts: [until: number, count: number][];
}

export interface Share {
  key: string | undefined;
  usage: Usage;
  line: WaitingLine;
}

interface Row extends Usage {
  waiting: number;
  dueAt?: number;
}

const SHARES = "share/";
const DUE = "shareDue/";

const rowKey = (key: string): string => SHARES + encodeURIComponent(key);
const dueKey = (at: number, key: string): string => `${DUE}${sortable(at)}/${encodeURIComponent(key)}`;

/** The shares of a pool's keys. One is in memory only for a commit, and has a row only while it has something to remember. */
export class Shares {
  readonly #state: ObjectState;
  readonly #passedOver: ReadonlySet<string>;
  readonly #open = new Map<string, { share: Share; row: Row; text: string | undefined }>();
  /** After a change to the pool's size or rate: the key after which they have yet to be looked at. */
  readonly #stored: { sweepAfter: string | undefined };
  #dueAt: number;

  constructor(state: ObjectState, passedOver: ReadonlySet<string>) {
    this.#state = state;
    this.#passedOver = passedOver;
    this.#stored = state.meta.part<{ sweepAfter: string | undefined }>({ sweepAfter: undefined });
    this.#dueAt = firstTime(state.store, DUE);
  }

  get(key: string): Share {
    const known = this.#open.get(key);
    if (known) return known.share;
    const text = this.#state.store.get(rowKey(key));
    const row = text === undefined ? { starts: [], waiting: 0 } : (JSON.parse(text) as Row);
    const line = new WaitingLine(this.#state, { count: row, passedOver: this.#passedOver, poolKey: key });
    const share = { key, usage: row, line };
    this.#open.set(key, { share, row, text });
    return share;
  }

  /** The first keys that have a row. */
  keys(limit: number, after = ""): string[] {
    const rows = this.#state.store.list({ prefix: SHARES, startAfter: rowKey(after), limit });
    return rows.map(([row]) => decodeURIComponent(row.slice(SHARES.length)));
  }

  lookAtAll(): void {
    if (this.keys(1).length > 0) this.#stored.sweepAfter = "";
  }

  /** Has `tend` look at those that this commit has used and those that are due, and stores them. Returns the next such time. */
  settle(tend: (share: Share) => number): number {
    const { store, sizes, now } = this.#state;
    for (const [, key] of this.#dueAt > now ? [] : store.list(dueRange(DUE, now, sizes.rowsPerScan))) this.get(key);
    if (this.#stored.sweepAfter !== undefined) {
      const keys = this.keys(sizes.rowsPerScan, this.#stored.sweepAfter);
      for (const key of keys) this.get(key);
      this.#stored.sweepAfter = keys.at(-1);
    }
    for (const [key, { share, row, text }] of this.#open) this.#save(key, row, text, tend(share));
    this.#open.clear();
    if (this.#dueAt <= now) this.#dueAt = firstTime(store, DUE);
    return this.#stored.sweepAfter === undefined ? this.#dueAt : now;
  }

  #save(key: string, row: Row, before: string | undefined, tendAt: number): void {
    const { store, now } = this.#state;
    const idleAt = Math.max(row.heldUntil ?? 0, row.starts.at(-1)?.[0] ?? 0);
    const isIdle = row.waiting === 0 && idleAt <= now;
    const wantedAt = isIdle ? NEVER : Math.ceil(row.waiting === 0 ? idleAt : tendAt);
    // A time that is earlier than it need be is left as it is, which saves two rows.
    if (row.dueAt !== undefined && (isIdle || row.dueAt <= now || wantedAt < row.dueAt)) {
      store.delete(dueKey(row.dueAt, key));
      row.dueAt = undefined;
    }
    if (row.dueAt === undefined && wantedAt !== NEVER) {
      store.put(dueKey((row.dueAt = wantedAt), key), key);
      this.#dueAt = Math.min(this.#dueAt, wantedAt);
    }
    const text = isIdle ? undefined : JSON.stringify(row);
    if (text === before) return;
    if (text === undefined) store.delete(rowKey(key));
    else store.put(rowKey(key), text);
  }
}
