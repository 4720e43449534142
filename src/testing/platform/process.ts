import type { VirtualClock } from "./clock.ts";

export type ProcessKind = "dag" | "task" | "consumer" | "runner" | "client";

/** What the callers of a killed process get. */
export class Reset extends Error {}

/** One life of an object in memory, or one invocation of a Worker. Once it is killed, nothing that it awaits goes on. */
export class Process {
  alive = true;
  readonly kind: ProcessKind;
  readonly name: string;
  /** Called before anything but a queue message leaves: an object's writes become durable first. */
  passOutputGate: () => void = () => {};
  readonly #clock: VirtualClock;
  readonly #killListeners = new Set<(reason: Error) => void>();

  constructor(kind: ProcessKind, name: string, clock: VirtualClock) {
    this.kind = kind;
    this.name = name;
    this.#clock = clock;
  }

  kill(): void {
    this.alive = false;
    if (this.#killListeners.size === 0) return;
    const reason = new Reset(`The ${this.kind} "${this.name}" was reset.`);
    for (const listener of this.#killListeners) listener(reason);
    this.#killListeners.clear();
  }

  onKill(listener: () => void): void {
    this.#killListeners.add(listener);
  }

  setTimer(delayMs: number, fire: () => void): () => void {
    return this.#clock.setTimer(delayMs, () => {
      if (this.alive) fire();
    });
  }

  /** For the process itself: starts `action`, and settles as it does unless the process dies first. */
  waitFor<Result>(action: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (!this.alive) return;
      action().then(
        (result) => this.alive && resolve(result),
        (error: unknown) => this.alive && reject(error),
      );
    });
  }

  /** For its callers: settles as `work` does, and rejects if the process dies first. */
  serve<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#killListeners.add(reject);
      void work()
        .then(resolve, reject)
        .finally(() => this.#killListeners.delete(reject));
    });
  }
}
