import type { ObjectState } from "../kernel/storage/object-state.ts";
import { listJson, NEVER, putJson } from "../kernel/storage/store.ts";
import { instanceKey, type Caller } from "./caller.ts";

const SLOTS = "slot/";

export interface Holder extends Caller {
  since: number;
  expiresAt: number;
  poolKey?: string;
  /** Set aside for a waiter that is being woken. */
  reserved?: true;
}

const keyOf = (caller: Caller, isReserved: boolean): string =>
  `${SLOTS}${instanceKey(caller)}/${isReserved ? "reserved" : caller.token}`;

const NONE: ReadonlySet<Holder> = new Set();

/** Who has a pool's slots. A slot is a lease: a notice frees it, or else its expiry. */
export class Holders {
  readonly #state: ObjectState;
  readonly #byRow = new Map<string, Holder>();
  readonly #byPoolKey = new Map<string | undefined, Set<Holder>>();
  /** None expires earlier. */
  #dueAt = NEVER;

  constructor(state: ObjectState) {
    this.#state = state;
    for (const [row, holder] of listJson<Holder>(state.store, { prefix: SLOTS, limit: NEVER })) this.#keep(row, holder);
  }

  of(poolKey: string | undefined): ReadonlySet<Holder> {
    return this.#byPoolKey.get(poolKey) ?? NONE;
  }

  poolKeys(): MapIterator<string | undefined> {
    return this.#byPoolKey.keys();
  }

  slotOf(caller: Caller): Holder | undefined {
    return this.#byRow.get(keyOf(caller, false));
  }

  reservationOf(caller: Caller): Holder | undefined {
    const holder = this.#byRow.get(keyOf(caller, true));
    return holder && holder.token <= caller.token ? holder : undefined;
  }

  hold(holder: Holder): void {
    const row = keyOf(holder, holder.reserved ?? false);
    this.#forget(row);
    this.#keep(row, holder);
    putJson(this.#state.store, row, holder);
  }

  free(holder: Holder | undefined): void {
    const row = holder && keyOf(holder, holder.reserved ?? false);
    if (row !== undefined && this.#forget(row)) this.#state.store.delete(row);
  }

  expire(): void {
    if (this.#dueAt > this.#state.now) return;
    this.#dueAt = NEVER;
    for (const holder of this.#byRow.values()) {
      if (holder.expiresAt <= this.#state.now) this.free(holder);
      else this.#dueAt = Math.min(this.#dueAt, holder.expiresAt);
    }
  }

  #keep(row: string, holder: Holder): void {
    this.#byRow.set(row, holder);
    this.#byPoolKey.set(holder.poolKey, (this.#byPoolKey.get(holder.poolKey) ?? new Set<Holder>()).add(holder));
    this.#dueAt = Math.min(this.#dueAt, holder.expiresAt);
  }

  #forget(row: string): boolean {
    const holder = this.#byRow.get(row);
    const others = holder && this.#byPoolKey.get(holder.poolKey);
    if (holder && others?.delete(holder) && others.size === 0) this.#byPoolKey.delete(holder.poolKey);
    return this.#byRow.delete(row);
  }
}
