import type { Range, Store } from "../../engine/kernel/store.ts";

/** An object's rows and its alarm, with a journal that can undo all that is not yet durable. */
export class MemoryStore implements Store {
  alarmAtMs: number | null = null;
  readonly #values = new Map<string, string>();
  readonly #keys: string[] = [];
  #journal: (() => void)[] = [];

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
    const from = this.#countBefore(startAfter === undefined || startAfter < prefix ? prefix : `${startAfter}\0`);
    const pastPrefix = `${prefix}\uffff`;
    const to = this.#countBefore(end === undefined || end > pastPrefix ? pastPrefix : end);
    const keys = reverse
      ? this.#keys.slice(Math.max(from, to - limit), to).toReversed()
      : this.#keys.slice(from, Math.min(to, from + limit));
    return keys.map((key) => [key, this.#values.get(key) as string]);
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
    if (value === undefined) {
      if (this.#values.delete(key)) this.#keys.splice(this.#countBefore(key), 1);
      return;
    }
    if (!this.#values.has(key)) this.#keys.splice(this.#countBefore(key), 0, key);
    this.#values.set(key, value);
  }

  #countBefore(key: string): number {
    let low = 0;
    let high = this.#keys.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#keys[middle] as string) < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
