import { type default as BTree, EmptyBTree } from "sorted-btree";
import type { Range, Store } from "../../engine/kernel/storage/store.ts";

/** An object's rows and its alarm, with a journal that can undo all that is not yet durable. */
export class MemoryStore implements Store {
  alarmAtMs: number | null = null;
  // The class itself is a CommonJS default export, which Node and bundlers import differently.
  readonly #values: BTree<string, string> = EmptyBTree.clone();
  #journal: (() => void)[] = [];
  #sizeBytes = 0;

  sizeBytes(): number {
    return this.#sizeBytes;
  }

  get(key: string): string | undefined {
    return this.#values.get(key);
  }

  put(key: string, value: string): void {
    this.#change(key, value);
  }

  delete(key: string): void {
    this.#change(key, undefined);
  }

  list({ prefix, startAfter, end, limit, reverse }: Range): [key: string, value: string][] {
    const from = startAfter === undefined || startAfter < prefix ? prefix : `${startAfter}\0`;
    const pastPrefix = `${prefix}\uffff`;
    const to = end === undefined || end > pastPrefix ? pastPrefix : end;
    const rows: [key: string, value: string][] = [];
    for (const row of reverse ? this.#values.entriesReversed(to, undefined, true) : this.#values.entries(from)) {
      if (rows.length >= limit || row[0] < from || row[0] >= to) break;
      rows.push(row);
    }
    return rows;
  }

  setAlarm(atMs: number): void {
    const before = this.alarmAtMs;
    this.#journal.push(() => (this.alarmAtMs = before));
    this.alarmAtMs = atMs;
  }

  transaction<Result>(action: () => Result): Result {
    const start = this.#journal.length;
    try {
      return action();
    } catch (error) {
      this.rollBack(start);
      throw error;
    }
  }

  makeDurable(): void {
    this.#journal = [];
  }

  /** Undoes the writes since `start`: by default, all that are not durable. */
  rollBack(start = 0): void {
    for (const undo of this.#journal.splice(start).toReversed()) undo();
  }

  #change(key: string, value: string | undefined): void {
    const before = this.#values.get(key);
    this.#journal.push(() => this.#write(key, before));
    this.#write(key, value);
  }

  #write(key: string, value: string | undefined): void {
    this.#sizeBytes += (value?.length ?? 0) - (this.#values.get(key)?.length ?? 0);
    if (value === undefined) this.#values.delete(key);
    else this.#values.set(key, value);
  }
}
