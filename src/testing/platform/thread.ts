import TinyQueue from "tinyqueue";
import type { VirtualClock } from "./clock.ts";

interface Event {
  /** What the process's clock shows while it is handled. Without it, the true time. */
  showsMs: number | undefined;
  dueMs: number;
  order: number;
  handle: () => void;
}

/**
 * A process's one thread, and its own view of the time. Code that computes returns at once, and puts off the events
 * after it. As in workerd, a timer's callback sees the time for which it was set: only I/O shows the true time.
 */
export class Thread {
  readonly #clock: VirtualClock;
  readonly #waiting = new TinyQueue<Event>([], (a, b) => a.dueMs - b.dueMs || a.order - b.order);
  #isCatchingUp = false;
  #busyUntilMs = -Infinity;
  #shownMs = -Infinity;
  #behindMs = 0;
  #order = 0;

  constructor(clock: VirtualClock) {
    this.#clock = clock;
  }

  get nowMs(): number {
    return this.#clock.nowMs - this.#behindMs;
  }

  get busyForMs(): number {
    return Math.max(0, this.#busyUntilMs - this.#clock.nowMs);
  }

  compute(cpuMs: number): void {
    this.#busyUntilMs = this.#clock.nowMs + this.busyForMs + cpuMs;
  }

  /** Returns a function that cancels the timer. */
  setTimer(delayMs: number, fire: () => void): () => void {
    const dueMs = this.nowMs + Math.max(0, Math.ceil(delayMs));
    let isCancelled = false;
    const handle = (): void => {
      if (!isCancelled) fire();
    };
    const cancel = this.#clock.setTimer(dueMs - this.#clock.nowMs, () => this.#arrive(dueMs, handle));
    return () => {
      isCancelled = true;
      cancel();
    };
  }

  /** For the answer to some I/O. */
  receive(handle: () => void): void {
    this.#arrive(undefined, handle);
  }

  #arrive(showsMs: number | undefined, handle: () => void): void {
    const event = { showsMs, dueMs: showsMs ?? this.#clock.nowMs, order: this.#order++, handle };
    if (!this.#isCatchingUp && this.busyForMs === 0) return this.#handle(event);
    this.#waiting.push(event);
    if (!this.#isCatchingUp) this.#catchUp();
  }

  /** One event for each turn of the clock, since the code that it wakes may compute again. */
  #catchUp(): void {
    this.#isCatchingUp = this.#waiting.length > 0;
    if (!this.#isCatchingUp) return;
    this.#clock.setTimer(this.busyForMs, () => {
      const event = this.busyForMs === 0 ? this.#waiting.pop() : undefined;
      if (event) this.#handle(event);
      this.#catchUp();
    });
  }

  #handle({ showsMs = this.#clock.nowMs, handle }: Event): void {
    this.#shownMs = Math.max(this.#shownMs, showsMs);
    this.#behindMs = this.#clock.nowMs - this.#shownMs;
    handle();
  }
}
