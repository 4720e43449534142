import { limits } from "../contract/limits.ts";

/** Tasks that are not through by then are slow, and the leases waiting behind them are given back. */
export const SLOW_MS = 50;
/** A consumer claims ahead as much as it has lately got through in this time. */
const AHEAD_MS = 30;
const MOST_AHEAD = 256;

/** How quick a consumer's tasks have proved, judged from the work of its last reply. */
export class Pace {
  quick = true;
  ahead: number = limits.tasksInFlight;
  /** When that work came, and how much of it is done. */
  receivedAt = 0;
  done = 0;

  received(now: number): void {
    this.receivedAt = now;
    this.done = 0;
  }

  /** Returns whether unstarted leases should be given back. */
  measure(now: number, isWorking: boolean): boolean {
    const elapsedMs = now - this.receivedAt;
    const isStuck = isWorking && elapsedMs >= SLOW_MS;
    if (isStuck) this.quick = false;
    if (isWorking || this.done === 0) return isStuck;
    const inTime = Math.floor((this.done * AHEAD_MS) / Math.max(elapsedMs, 0.1));
    this.quick = elapsedMs < SLOW_MS / 2 || this.done > limits.tasksInFlight * 2;
    this.ahead = Math.min(MOST_AHEAD, Math.max(limits.tasksInFlight, inTime));
    return false;
  }
}
