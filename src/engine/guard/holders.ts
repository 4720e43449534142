import type { ObjectState } from "../kernel/storage/object-state.ts";
import { listJson, NEVER, putJson } from "../kernel/storage/store.ts";
import { instanceKey, type Caller } from "./caller.ts";

const SLOTS = "slot/";

export interface Holder extends Caller {
  since: number;
  expiresAt: number;
  /** Set aside for a waiter that is being woken. */
  reserved?: true;
}

const keyOf = (caller: Caller, isReserved: boolean): string =>
  `${SLOTS}${instanceKey(caller)}/${isReserved ? "reserved" : caller.token}`;

/** Who has a pool's slots. A slot is a lease: a notice frees it, or else its expiry. */
export class Holders {
  readonly #state: ObjectState;
  readonly #byKey: Map<string, Holder>;

  constructor(state: ObjectState) {
    this.#state = state;
    this.#byKey = new Map(listJson<Holder>(state.store, { prefix: SLOTS, limit: NEVER }));
  }

  get count(): number {
    return this.#byKey.size;
  }

  all(): MapIterator<Holder> {
    return this.#byKey.values();
  }

  slotOf(caller: Caller): Holder | undefined {
    return this.#byKey.get(keyOf(caller, false));
  }

  hold(holder: Holder): void {
    const key = keyOf(holder, holder.reserved ?? false);
    this.#byKey.set(key, holder);
    putJson(this.#state.store, key, holder);
  }

  free(caller: Caller): void {
    this.#delete(keyOf(caller, false));
  }

  /** Returns whether the caller had one. */
  dropReservation(caller: Caller): boolean {
    const isOwn = (this.#byKey.get(keyOf(caller, true))?.token ?? NEVER) <= caller.token;
    if (isOwn) this.#delete(keyOf(caller, true));
    return isOwn;
  }

  expire(): void {
    for (const [key, { expiresAt }] of this.#byKey) if (expiresAt <= this.#state.now) this.#delete(key);
  }

  #delete(key: string): void {
    if (this.#byKey.delete(key)) this.#state.store.delete(key);
  }
}
