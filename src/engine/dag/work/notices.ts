import type { Notice, NoticeBatch, NoticeDelivery } from "../../../contract/protocol.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { listJson, NEVER, putJson, sortable } from "../../kernel/storage/store.ts";
import { prefixes } from "../storage/keys.ts";

/** A delivery that is not acknowledged by then is handed to another consumer. */
const REDELIVER_MS = 5_000;

/** What TaskObjects have yet to hear. A notice is stored by the commit that makes it true, and carried by consumers. */
export class Notices {
  readonly #state: ObjectState;
  readonly #unsaved = new Map<string, Notice[]>();
  readonly #batches = new Map<string, NoticeBatch[]>();
  // Each TaskObject that has batches is in one of these two.
  readonly #due = new Set<string>();
  /** With the time at which it is due again, and in that order. */
  readonly #carried = new Map<string, number>();

  constructor(state: ObjectState) {
    this.#state = state;
    const rows = listJson<{ name: string; batch: NoticeBatch }>(state.store, {
      prefix: prefixes.notices,
      limit: NEVER,
    });
    for (const [, { name, batch }] of rows) this.#keep(name, batch);
  }

  get dueAt(): number {
    if (this.#due.size + this.#unsaved.size > 0) return this.#state.now;
    return this.#carried.values().next().value ?? NEVER;
  }

  /** Without a notice, the TaskObject is only called, which revives its alarm. */
  add(name: string, notice?: Notice): void {
    const notices = this.#unsaved.get(name) ?? [];
    if (notice) notices.push(notice);
    this.#unsaved.set(name, notices);
  }

  save(): void {
    const { store, sizes } = this.#state;
    for (const [name, notices] of this.#unsaved) {
      this.#unsaved.delete(name);
      do {
        const batch = { seq: this.#state.nextId(), notices: notices.splice(0, sizes.noticesPerBatch) };
        putJson(store, prefixes.notices + sortable(batch.seq), { name, batch });
        this.#keep(name, batch);
      } while (notices.length > 0);
    }
  }

  pending(name: string): NoticeBatch[] {
    return this.#batches.get(name)?.slice(0, this.#state.sizes.batchesPerDelivery) ?? [];
  }

  acknowledge(name: string, seq: number): void {
    const batches = this.#batches.get(name);
    if (!batches) return;
    const hadMore = batches.length > this.#state.sizes.batchesPerDelivery;
    while ((batches[0]?.seq ?? NEVER) <= seq)
      this.#state.store.delete(prefixes.notices + sortable(batches.shift()?.seq ?? 0));
    if (batches.length === 0) for (const list of [this.#batches, this.#due, this.#carried]) list.delete(name);
    else if (hadMore) this.#makeDue(name);
  }

  /** Those that are due; and for a consumer that is about to ask a guard, also those that another is still carrying. */
  takeDeliveries(asksGuards: boolean): NoticeDelivery[] {
    const { now, sizes } = this.#state;
    this.save();
    if (this.#batches.size === 0) return [];
    for (const [name, dueAt] of this.#carried) {
      if (dueAt > now) break;
      this.#makeDue(name);
    }
    const due = this.#due.values().take(sizes.deliveriesPerReply).toArray();
    const riding = asksGuards
      ? this.#carried
          .keys()
          .take(sizes.deliveriesPerReply - due.length)
          .toArray()
      : [];
    for (const name of due) {
      this.#due.delete(name);
      this.#carried.set(name, now + REDELIVER_MS);
    }
    return [...due, ...riding].map((name, at) => ({ name, batches: this.pending(name), due: at < due.length }));
  }

  #keep(name: string, batch: NoticeBatch): void {
    const batches = this.#batches.get(name) ?? [];
    batches.push(batch);
    this.#batches.set(name, batches);
    this.#makeDue(name);
  }

  #makeDue(name: string): void {
    this.#carried.delete(name);
    this.#due.add(name);
  }
}
