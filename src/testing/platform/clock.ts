import TinyQueue from "tinyqueue";

interface Timer {
  atMs: number;
  order: number;
  fire: (() => void) | undefined;
}

const node = process as { nextTick(callback: () => void): void };

/** Resolves when no promise can get any further by itself: Node runs ticks only once the microtask queue is empty. */
export const promisesSettled = (): Promise<void> =>
  new Promise((resolve) => queueMicrotask(() => node.nextTick(resolve)));

/** Time that moves only by firing timers, in the order of their times and then of their setting. */
export class VirtualClock {
  nowMs: number;
  readonly #timers = new TinyQueue<Timer>([], (a, b) => a.atMs - b.atMs || a.order - b.order);
  #order = 0;

  constructor(startMs: number) {
    this.nowMs = startMs;
  }

  /** Returns a function that cancels the timer. */
  setTimer(delayMs: number, fire: () => void): () => void {
    const timer: Timer = { atMs: this.nowMs + Math.max(0, Math.ceil(delayMs)), order: this.#order++, fire };
    this.#timers.push(timer);
    return () => {
      timer.fire = undefined;
    };
  }

  sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => this.setTimer(delayMs, resolve));
  }

  /** Infinity when no timer is set. */
  nextMs(): number {
    while (this.#timers.length > 0 && !this.#timers.peek()?.fire) this.#timers.pop();
    return this.#timers.peek()?.atMs ?? Infinity;
  }

  /** Fires the next timer, unless it is later than `limitMs`. */
  fireNext(limitMs: number): boolean {
    if (this.nextMs() > limitMs) return false;
    const timer = this.#timers.pop();
    if (!timer) return false;
    this.nowMs = timer.atMs;
    timer.fire?.();
    return true;
  }
}
