import type { AdmitRequest } from "../../contract/guard-protocol.ts";
import type { ObjectState } from "../kernel/storage/object-state.ts";
import { putJson, readJson, sortable, type Store } from "../kernel/storage/store.ts";
import { earlier, Turns, type Turn } from "../kernel/turns.ts";
import { callerOf, instanceKey, type Caller } from "./caller.ts";

export interface Waiter extends Caller {
  priority: number;
  since: number;
  runKey?: string;
}

/** Where an instance stands. `key` is its row, were it to have no turns to take. */
interface Place {
  key: string;
  token: number;
  turnKey?: string;
  poolKey?: string;
}

const PLACE = "place/";
/** Turns a priority, which may be negative, into a key that puts the highest first. */
const HIGHEST_PRIORITY = 1e15;
/** Sorts after every digit. */
const BEHIND_LIVE = "backfill/";

const AS_OLD_MS = 250;

const rankIn = (name: string): string => /^\D*\d+\//.exec(name)?.[0] ?? "";
const readyAtIn = (name: string): number => Number.parseInt(name.slice(rankIn(name).length));
const waiterOf = ({ value }: Turn): Waiter => JSON.parse(value) as Waiter;

export const placeOf = (store: Store, caller: Caller): Place | undefined =>
  readJson(store, PLACE + instanceKey(caller));

interface Owner {
  /** Its length, which the owner stores. */
  count: { waiting: number };
  /** The DAGs that do not answer. Their waiters keep their places, and others go past them. */
  passedOver: ReadonlySet<string>;
  /** Set for the line of one key of a pool. */
  poolKey?: string;
  onChange?: () => void;
}

/** The instances that are parked on a circuit or a pool: live ones before a backfill's, by priority, then in turns. */
export class WaitingLine {
  readonly #state: ObjectState;
  readonly #owner: Owner;
  readonly #prefix: string;
  readonly #turns: Turns;
  /** While a DAG is passed over: how far those without a key have been read, and the other DAGs' up to there. */
  #scan: { to?: string; others: Map<string, Turn> } | undefined;

  constructor(state: ObjectState, owner: Owner) {
    this.#state = state;
    this.#owner = owner;
    this.#prefix = owner.poolKey === undefined ? "line/" : `lines/${encodeURIComponent(owner.poolKey)}/`;
    this.#turns = new Turns(state.store, this.#prefix, { serial: () => state.nextId() });
  }

  get length(): number {
    return this.#owner.count.waiting;
  }

  /** About in the order of their turns. */
  front(limit: number): Waiter[] {
    if (this.length === 0) return [];
    const seated = this.#turns.seated(limit);
    const first = [...this.#turns.unkeyed(limit), ...seated].sort((a, b) => (a.name < b.name ? -1 : 1)).map(waiterOf);
    for (const { dagId, runKey } of seated.map(waiterOf)) {
      if (first.length >= limit) break;
      first.push(
        ...this.#turns
          .ofKey(`${dagId}/${runKey}`, limit)
          .slice(1)
          .map((value) => JSON.parse(value) as Waiter),
      );
    }
    return first.slice(0, limit);
  }

  first(): Waiter | undefined {
    const turn = this.length === 0 ? undefined : this.#turns.first();
    return turn && waiterOf(turn);
  }

  /** For when the DAGs that are passed over have changed. */
  rescan(): void {
    this.#scan = undefined;
  }

  /** The first that can be woken. */
  next(): Waiter | undefined {
    const { passedOver } = this.#owner;
    if (passedOver.size === 0 || this.length === 0) return this.first();
    const answers = (turn: Turn): boolean => !passedOver.has(waiterOf(turn).dagId);
    const scan = (this.#scan ??= { others: new Map<string, Turn>() });
    const { rowsPerScan } = this.#state.sizes;
    for (let rows; scan.others.size === 0 && (rows = this.#turns.unkeyed(rowsPerScan, scan.to)).length > 0;) {
      for (const turn of rows.filter(answers)) scan.others.set(turn.name, turn);
      scan.to = rows.at(-1)?.name;
    }
    const turn = scan.others.values().reduce(earlier, this.#turns.seated(rowsPerScan).find(answers));
    return turn && waiterOf(turn);
  }

  /** Unless the instance has since come back with a newer token. Returns false in that case. */
  leave(caller: Caller): boolean {
    const { store } = this.#state;
    const place = this.length === 0 ? undefined : placeOf(store, caller);
    if (!place || place.poolKey !== this.#owner.poolKey) return true;
    if (place.token > caller.token) return false;
    const name = place.key.slice(this.#prefix.length);
    this.#turns.remove({ key: place.turnKey, rank: rankIn(name), order: name.slice(rankIn(name).length) });
    store.delete(PLACE + instanceKey(caller));
    this.#scan?.others.delete(name);
    this.#count(-1);
    return true;
  }

  /** Whether a waiter may go in the stead of the first: it is of the same DAG and rank, and hardly younger or chosen by its turn. */
  isAsGoodAsFirst(caller: Caller): boolean {
    const place = placeOf(this.#state.store, caller);
    const first =
      place?.token === caller.token && place.poolKey === this.#owner.poolKey ? this.#turns.first() : undefined;
    if (!place || !first || waiterOf(first).dagId !== caller.dagId) return false;
    const name = place.key.slice(this.#prefix.length);
    const isNear = place.turnKey !== undefined || readyAtIn(name) - readyAtIn(first.name) <= AS_OLD_MS;
    return rankIn(name) === rankIn(first.name) && isNear;
  }

  join(dagId: string, request: AdmitRequest, priority: number): void {
    const { store, now } = this.#state;
    const { passedOver, poolKey } = this.#owner;
    const { runKey, backfill, readyAtMs, token } = request;
    const caller = callerOf(dagId, request);
    if (!this.leave(caller)) return;
    const rank = `${backfill ? BEHIND_LIVE : ""}${sortable(HIGHEST_PRIORITY - priority)}/`;
    const order = `${sortable(readyAtMs)}/${sortable(token)}/${instanceKey(caller)}`;
    const turnKey = runKey === undefined ? undefined : `${dagId}/${runKey}`;
    const turn = {
      name: rank + order,
      value: JSON.stringify({ ...caller, priority, since: now, runKey } satisfies Waiter),
    };
    this.#turns.add({ key: turnKey, rank, order }, turn.value);
    if (turnKey === undefined && turn.name <= (this.#scan?.to ?? "") && !passedOver.has(dagId))
      this.#scan?.others.set(turn.name, turn);
    putJson(store, PLACE + instanceKey(caller), {
      key: this.#prefix + turn.name,
      token,
      turnKey,
      poolKey,
    } satisfies Place);
    this.#count(1);
  }

  #count(change: number): void {
    this.#owner.count.waiting += change;
    this.#owner.onChange?.();
  }
}
