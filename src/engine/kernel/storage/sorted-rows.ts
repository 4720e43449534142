import { type default as BTree, EmptyBTree } from "sorted-btree";
import type { Range, Store } from "./store.ts";

/** A store that lives in memory only. */
export class SortedRows implements Store {
  // The class itself is a CommonJS default export, which Node and bundlers import differently.
  readonly #values: BTree<string, string> = EmptyBTree.clone();

  get(key: string): string | undefined {
    return this.#values.get(key);
  }

  put(key: string, value: string): void {
    this.#values.set(key, value);
  }

  delete(key: string): void {
    this.#values.delete(key);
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
}
