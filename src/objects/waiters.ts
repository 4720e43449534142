import type { Runtime } from "../engine/kernel/runtime.ts";

/** Calls that are held until something ends. They live only in memory: a caller whose object restarts asks again. */
export class Waiters<Value> {
  readonly #runtime: Runtime;
  readonly #waiting = new Map<string, Set<(value: Value) => void>>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Resolves with the last value once every key is released, or with undefined after `waitMs`. */
  wait(keys: string[], waitMs?: number): Promise<Value | undefined> {
    const open = new Map<string, (value: Value) => void>();
    return new Promise((resolve) => {
      const giveUp = (): void => {
        for (const [key, listener] of open) {
          const listeners = this.#waiting.get(key);
          if (listeners?.delete(listener) && listeners.size === 0) this.#waiting.delete(key);
        }
        resolve(undefined);
      };
      const cancel = waitMs === undefined ? undefined : this.#runtime.setTimer(waitMs, giveUp);
      for (const key of new Set(keys)) {
        const listener = (value: Value): void => {
          open.delete(key);
          if (open.size > 0) return;
          cancel?.();
          resolve(value);
        };
        open.set(key, listener);
        this.#waiting.set(key, (this.#waiting.get(key) ?? new Set()).add(listener));
      }
    });
  }

  release(key: string, value: Value): void {
    const listeners = this.#waiting.get(key);
    this.#waiting.delete(key);
    for (const listener of listeners ?? []) listener(value);
  }
}
