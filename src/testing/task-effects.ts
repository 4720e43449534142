// What a stand-in for a task can do to the platform: take time, and spend its invocation's budgets.
import { type Duration, readOptions, wholeNumber } from "../define/options/kinds.ts";
import { readDuration } from "../operations/inputs/times.ts";
import type { Driver } from "./driver.ts";
import type { Budget } from "./model/budget.ts";
import { currentProcess, type Process } from "./platform/process.ts";

/** Starts a wait, and returns a function that gives it up. */
type Wait = (done: () => void) => () => void;

const countKind = wholeNumber(0);

function invocationOf(caller: string): Process {
  const process = currentProcess();
  if (process?.kind === "consumer" || process?.kind === "runner") return process;
  throw new Error(`${caller} works only inside a task's code, or a stand-in for it.`);
}

export class TaskEffects {
  readonly #driver: Driver;

  constructor(driver: Driver) {
    this.#driver = driver;
  }

  async sleep(duration: Duration, signal: AbortSignal): Promise<void> {
    const delayMs = readDuration("sleep()", duration);
    const { clock, platform } = this.#driver;
    const timers = (platform.model && currentProcess()) ?? clock;
    await this.#wait(signal, (done) => timers.setTimer(delayMs, done));
  }

  async request(duration: Duration, signal: AbortSignal): Promise<void> {
    const durationMs = readDuration("request()", duration);
    const budget = this.#budget("request()");
    await (budget ? this.#wait(signal, (done) => budget.request(durationMs, done)) : this.sleep(duration, signal));
  }

  compute(duration: Duration): void {
    const cpuMs = readDuration("compute()", duration);
    const budget = this.#budget("compute()");
    if (budget) budget.compute(cpuMs);
    else if (currentProcess()?.kind === "consumer") this.#driver.platform.meter.counts.workerCpuMs += cpuMs;
  }

  spend(what: "subrequests" | "d1Queries", count: number): void {
    readOptions(`${what}()`, countKind, count);
    this.#budget(`${what}()`)?.[what](count);
  }

  #budget(caller: string): Budget | undefined {
    const invocation = invocationOf(caller);
    return this.#driver.platform.model?.budgetOf(invocation);
  }

  #wait(signal: AbortSignal, start: Wait): Promise<void> {
    signal.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const giveUp = start(resolve);
    const abort = (): void => {
      giveUp();
      reject(signal.reason);
    };
    signal.addEventListener("abort", abort);
    return this.#driver.userCode.whileAsleep(signal, promise).finally(() => signal.removeEventListener("abort", abort));
  }
}
