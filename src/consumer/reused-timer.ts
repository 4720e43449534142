import type { Runtime } from "../engine/kernel/runtime.ts";
import { NEVER } from "../engine/kernel/storage/store.ts";

/** A timer that is set and cleared on every hop, and seldom fires. The platform's own costs a hop about a twentieth. */
export class ReusedTimer {
  readonly #runtime: Runtime;
  readonly #fire: () => void;
  #dueAt = NEVER;
  #running: { until: number; cancel: () => void } | undefined;

  constructor(runtime: Runtime, fire: () => void) {
    this.#runtime = runtime;
    this.#fire = fire;
  }

  set(delayMs: number): void {
    const until = (this.#dueAt = this.#runtime.now() + delayMs);
    if (this.#running && this.#running.until <= until) return;
    this.#running?.cancel();
    this.#running = { until, cancel: this.#runtime.setTimer(delayMs, () => this.#ranOut(until)) };
  }

  clear(): void {
    this.#dueAt = NEVER;
  }

  /** Without this, the platform's timer would keep a runner awake. */
  end(): void {
    this.#running?.cancel();
  }

  #ranOut(until: number): void {
    this.#running = undefined;
    if (this.#dueAt <= until) this.#fire();
    else if (this.#dueAt !== NEVER) this.set(Math.max(0, this.#dueAt - this.#runtime.now()));
  }
}
