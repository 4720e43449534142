import { defaultSizes, type Sizes } from "../../../contract/sizes.ts";
import { Meta } from "./meta.ts";
import { Outbox } from "./outbox.ts";
import type { Store } from "./store.ts";

/** The version of what objects store. A release that changes the format raises it, and upgrades older rows as it reads them. */
export const STORAGE_VERSION = 2;

/** Ids are reserved in blocks, so that handing one out writes nothing. */
const ID_BLOCK = 100_000;

/** What a DagObject and a TaskObject have in common: a store, a `meta` row, ids that only grow, and an outbox. */
export class ObjectState {
  readonly store: Store;
  readonly sizes: Sizes;
  readonly meta: Meta;
  readonly outbox: Outbox;
  /** Differs after each restart, which is when the code can have changed. */
  readonly life: number;
  /** The time of the event being handled. */
  now: number;
  readonly #ids: { v: number; idCeiling: number };
  #lastId: number;

  constructor(store: Store, now: number, sizes: Partial<Sizes> | undefined) {
    this.store = store;
    this.now = now;
    this.sizes = { ...defaultSizes, ...sizes };
    this.meta = new Meta(store);
    this.#ids = this.meta.part({ v: STORAGE_VERSION, idCeiling: 0 });
    if (this.#ids.v > STORAGE_VERSION) {
      throw new Error(`This object was stored by a newer Bide (format ${this.#ids.v}). Deploy that version again.`);
    }
    this.life = this.#lastId = this.#ids.idCeiling;
    this.outbox = new Outbox(this);
  }

  nextId(): number {
    if (this.#lastId === this.#ids.idCeiling) this.#ids.idCeiling += ID_BLOCK;
    return ++this.#lastId;
  }

  saveOutboxAndMeta(): void {
    this.#ids.v = STORAGE_VERSION;
    this.outbox.save();
    this.meta.save();
  }
}
