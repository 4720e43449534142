import type { AdmitRequest } from "../../contract/guard-protocol.ts";
import type { ObjectState } from "../kernel/storage/object-state.ts";
import { listJson, putJson, readJson, sortable } from "../kernel/storage/store.ts";
import { callerOf, instanceKey, type Caller } from "./caller.ts";

export interface Waiter extends Caller {
  priority: number;
  since: number;
}

const LINE = "line/";
const PLACE = "place/";
/** Turns a priority, which may be negative, into a key that puts the highest first. */
const HIGHEST_PRIORITY = 1e15;
/** Sorts after every digit. */
const BEHIND_LIVE = "backfill/";

const AS_OLD_MS = 250;

function rankIn(key: string): { rank: string; readyAtMs: number } {
  const [, rank = "", readyAt] = /^(\D+\d+)\/(\d+)/.exec(key) ?? [];
  return { rank, readyAtMs: Number(readyAt) };
}

/** The instances that are parked on a circuit or a pool: live ones before a backfill's, by priority, then oldest first. */
export class WaitingLine {
  readonly #state: ObjectState;
  readonly #stored: { waiting: number };
  readonly #onChange: () => void;
  /** The DAGs that do not answer. Not stored: their next wake-up finds that out again. */
  readonly #passedOver = new Set<string>();
  /** While there are any: how far the line has been read, and the other DAGs' waiters up to there. */
  #scan: { to?: string; others: Map<string, Waiter> } | undefined;

  constructor(state: ObjectState, onChange: () => void) {
    this.#state = state;
    this.#stored = state.meta.part({ waiting: 0 });
    this.#onChange = onChange;
  }

  get length(): number {
    return this.#stored.waiting;
  }

  front(limit: number): Waiter[] {
    if (this.length === 0 || limit <= 0) return [];
    return listJson<Waiter>(this.#state.store, { prefix: LINE, limit }).map(([, waiter]) => waiter);
  }

  passesOver(dagId: string | undefined): boolean {
    return dagId !== undefined && this.#passedOver.has(dagId);
  }

  /** The waiters of a DAG that does not answer keep their places, and others go past them. */
  noteAnswer(dagId: string, hasAnswered: boolean): void {
    if (hasAnswered !== this.#passedOver.has(dagId)) return;
    if (!this.#passedOver.delete(dagId)) this.#passedOver.add(dagId);
    this.#scan = this.#passedOver.size > 0 ? { others: new Map() } : undefined;
  }

  /** The first that can be woken. */
  next(limit: number): Waiter[] {
    const scan = this.#scan;
    if (!scan || limit <= 0) return this.front(limit);
    const { store, sizes } = this.#state;
    while (scan.others.size < limit) {
      const rows = listJson<Waiter>(store, { prefix: LINE, startAfter: scan.to, limit: sizes.rowsPerScan });
      if (rows.length === 0) break;
      for (const [key, waiter] of rows) if (!this.passesOver(waiter.dagId)) scan.others.set(key, waiter);
      scan.to = rows.at(-1)?.[0];
    }
    const keys = [...scan.others.keys()].sort().slice(0, limit);
    return keys.flatMap((key) => scan.others.get(key) ?? []);
  }

  /** Unless the instance has since come back with a newer token. Returns false in that case. */
  leave(caller: Caller): boolean {
    const { store } = this.#state;
    const placeKey = PLACE + instanceKey(caller);
    const place = this.length === 0 ? undefined : readJson<{ key: string; token: number }>(store, placeKey);
    if (!place) return true;
    if (place.token > caller.token) return false;
    store.delete(place.key);
    store.delete(placeKey);
    this.#scan?.others.delete(place.key);
    this.#stored.waiting--;
    this.#onChange();
    return true;
  }

  /** Whether a waiter may go in the stead of the first: it is of the same DAG and rank, and hardly younger. */
  isAsGoodAsFirst(caller: Caller): boolean {
    const { store } = this.#state;
    const place = readJson<{ key: string; token: number }>(store, PLACE + instanceKey(caller));
    const [first] = place?.token === caller.token ? listJson<Waiter>(store, { prefix: LINE, limit: 1 }) : [];
    if (!place || first?.[1].dagId !== caller.dagId) return false;
    const [own, best] = [rankIn(place.key), rankIn(first[0])];
    return own.rank === best.rank && own.readyAtMs - best.readyAtMs <= AS_OLD_MS;
  }

  join(dagId: string, request: AdmitRequest, priority: number): void {
    const { store, now } = this.#state;
    const caller = callerOf(dagId, request);
    if (!this.leave(caller)) return;
    const order = [HIGHEST_PRIORITY - priority, request.readyAtMs, caller.token].map(sortable).join("/");
    const key = `${LINE}${request.backfill ? BEHIND_LIVE : ""}${order}/${instanceKey(caller)}`;
    const waiter = { ...caller, priority, since: now };
    putJson(store, key, waiter);
    if (key <= (this.#scan?.to ?? "") && !this.passesOver(dagId)) this.#scan?.others.set(key, waiter);
    putJson(store, PLACE + instanceKey(caller), { key, token: caller.token });
    this.#stored.waiting++;
    this.#onChange();
  }
}
