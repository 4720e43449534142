import type { AdmitRequest } from "../../contract/protocol.ts";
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

/** The instances that are parked on a circuit or a pool: live ones before a backfill's, by priority, then oldest first. */
export class WaitingLine {
  readonly #state: ObjectState;
  readonly #stored: { waiting: number };
  readonly #onChange: () => void;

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

  /** Unless the instance has since come back with a newer token. Returns false in that case. */
  leave(caller: Caller): boolean {
    const { store } = this.#state;
    const placeKey = PLACE + instanceKey(caller);
    const place = this.length === 0 ? undefined : readJson<{ key: string; token: number }>(store, placeKey);
    if (!place) return true;
    if (place.token > caller.token) return false;
    store.delete(place.key);
    store.delete(placeKey);
    this.#stored.waiting--;
    this.#onChange();
    return true;
  }

  join(dagId: string, request: AdmitRequest, priority: number): void {
    const { store, now } = this.#state;
    const caller = callerOf(dagId, request);
    if (!this.leave(caller)) return;
    const order = [HIGHEST_PRIORITY - priority, request.readyAtMs, caller.token].map(sortable).join("/");
    const key = `${LINE}${request.backfill ? BEHIND_LIVE : ""}${order}/${instanceKey(caller)}`;
    putJson(store, key, { ...caller, priority, since: now });
    putJson(store, PLACE + instanceKey(caller), { key, token: caller.token });
    this.#stored.waiting++;
    this.#onChange();
  }
}
