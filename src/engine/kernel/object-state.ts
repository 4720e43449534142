import { Outbox } from "./outbox.ts";
import { putJson, readJson, type Store } from "./store.ts";

/** The version of what objects store. A release that changes the format raises it and upgrades older ones on load. */
const STORAGE_VERSION = 2;

/** Ids are reserved in blocks, so that handing one out writes nothing. */
const ID_BLOCK = 100_000;

export interface BaseMeta {
  v: number;
  idCeiling: number;
}

/** What a DagObject and a TaskObject have in common: a stored `meta` row, ids that only grow, and an outbox. */
export class ObjectState<Meta extends object> {
  readonly store: Store;
  readonly meta: Meta & BaseMeta;
  readonly outbox: Outbox;
  /** The time of the event being handled. */
  now: number;
  metaChanged = false;
  #lastId: number;

  constructor(store: Store, now: number, emptyMeta: Meta) {
    this.store = store;
    this.now = now;
    this.meta = readJson(store, "meta") ?? { v: STORAGE_VERSION, idCeiling: 0, ...emptyMeta };
    if (this.meta.v > STORAGE_VERSION) {
      throw new Error(`This object was stored by a newer Bide (format ${this.meta.v}). Deploy that version again.`);
    }
    // Stored with the first id that this version hands out, after which an older one refuses the object.
    this.meta.v = STORAGE_VERSION;
    this.#lastId = this.meta.idCeiling;
    this.outbox = new Outbox(store, now);
  }

  readonly nextId = (): number => {
    if (this.#lastId === this.meta.idCeiling) {
      this.meta.idCeiling += ID_BLOCK;
      this.metaChanged = true;
    }
    return ++this.#lastId;
  };

  saveOutboxAndMeta(): void {
    this.outbox.save(this.now, this.nextId);
    if (this.metaChanged) putJson(this.store, "meta", this.meta);
    this.metaChanged = false;
  }
}
