import { alarmRetryMs } from "../platform/alarm-retries.ts";
import type { VirtualClock } from "../platform/clock.ts";

/** Runs one invocation, and says whether it came to its end. */
export type RunAlarm = (ended: (succeeded: boolean) => void) => void;

/** A RunnerObject's alarm: a new setting replaces the last, and one handler runs at a time. */
export class ModelRunner {
  readonly #clock: VirtualClock;
  readonly #run: RunAlarm;
  #cancels: (() => void)[] = [];
  #isRunning = false;
  #isDue = false;
  #retries = 0;

  constructor(clock: VirtualClock, run: RunAlarm) {
    this.#clock = clock;
    this.#run = run;
  }

  /** It fires once after each delay. */
  start(delaysMs: number[]): void {
    this.#retries = 0;
    this.#setAlarm(delaysMs);
  }

  #setAlarm(delaysMs: number[]): void {
    for (const cancel of this.#cancels) cancel();
    this.#cancels = delaysMs.map((delayMs) => this.#clock.setTimer(delayMs, () => this.#fire()));
  }

  #fire(): void {
    this.#isDue = this.#isRunning;
    if (this.#isRunning) return;
    this.#isRunning = true;
    this.#run((succeeded) => {
      this.#isRunning = false;
      const retryMs = succeeded ? undefined : alarmRetryMs(this.#retries++);
      if (this.#isDue) this.#setAlarm([0]);
      else if (retryMs !== undefined) this.#setAlarm([retryMs]);
    });
  }
}
