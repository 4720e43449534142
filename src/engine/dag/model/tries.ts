import type { ErrorView } from "../../../contract/views/common.ts";

/** An instance's tries. The latest lives here, and gets a record of its own only when a retry or a clear replaces it. */
export class Tries {
  /** Begun, over all clears; and how many of them before the last clear. */
  count: number;
  beforeClear: number;
  /** The latest has no record of its own yet. */
  isOpen = false;
  startedAt: number | undefined;
  endedAt: number | undefined;
  ranOn: string | undefined;
  error: ErrorView | undefined;
  retryReason: string | undefined;
  /** `when` has said yes, and is not asked again. */
  whenHeld = false;

  /** The most steps that a pass has got through, and the retries that were used before that. */
  stepsReached = 0;
  forgiven = 0;

  // Within the latest try.
  reschedules = 0;
  firstRescheduleAt: number | undefined;
  pokes = 0;
  parks = 0;
  loggedBytes = 0;

  /** Lost executions in all. */
  redeliveries = 0;
  // Since its code last ran.
  losses = 0;
  /** Other tasks had spent its invocation's budget, so it gets the next one to itself. */
  wasCrowded: true | undefined;
  firstParkedAt: number | undefined;
  postponedSince: number | undefined;

  constructor(beforeClear = 0) {
    this.count = this.beforeClear = beforeClear;
  }

  /** The try that is under way, or that would begin next. */
  get number(): number {
    return this.count + (this.isOpen ? 0 : 1);
  }

  get retriesUsed(): number {
    return this.number - 1 - this.beforeClear - this.forgiven;
  }

  /** Progress renews patience. To get as far again, after steps were dropped, is none. */
  noteReached(steps: number): void {
    if (steps <= this.stepsReached) return;
    this.stepsReached = steps;
    this.forgiven += this.retriesUsed;
    this.reschedules = 0;
    this.firstRescheduleAt = undefined;
  }

  open(startedAt: number): void {
    if (this.isOpen) return;
    this.count++;
    this.isOpen = true;
    this.startedAt = startedAt;
    this.endedAt = this.error = this.retryReason = undefined;
  }

  close(): void {
    this.isOpen = false;
    this.firstRescheduleAt = undefined;
    this.reschedules = this.pokes = this.parks = this.loggedBytes = 0;
  }
}
