import { SortedRows } from "../../engine/kernel/storage/sorted-rows.ts";

/** An object's rows and its alarm, with a journal that can undo all that is not yet durable. */
export class MemoryStore extends SortedRows {
  alarmAtMs: number | null = null;
  #journal: (() => void)[] = [];
  #sizeBytes = 0;

  sizeBytes(): number {
    return this.#sizeBytes;
  }

  override put(key: string, value: string): void {
    this.#change(key, value);
  }

  override delete(key: string): void {
    this.#change(key, undefined);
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
    const before = this.get(key);
    this.#journal.push(() => this.#write(key, before));
    this.#write(key, value);
  }

  #write(key: string, value: string | undefined): void {
    this.#sizeBytes += (value?.length ?? 0) - (this.get(key)?.length ?? 0);
    if (value === undefined) super.delete(key);
    else super.put(key, value);
  }
}
