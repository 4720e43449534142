import type { VirtualClock } from "../platform/clock.ts";
import { dollars } from "./prices.ts";

/** What a kit has used since it was made. A character of stored or sent text counts as a byte. */
export interface Usage {
  /** All of this at list prices, as if the monthly allowances were used up. Storage is left out. */
  dollars: number;
  /** The time for which objects were awake, runners included. */
  objectSeconds: number;
  /** The runners' part of `objectSeconds`. */
  runnerSeconds: number;
  /** Calls to objects, and their alarms. */
  requests: number;
  /** In objects. */
  rowsRead: number;
  /** In objects: each put, delete and alarm set. */
  rowsWritten: number;
  bytesRead: number;
  bytesWritten: number;
  /** An estimate, with index entries and deletes. */
  d1RowsWritten: number;
  d1BytesSent: number;
  /** A message is written, read and deleted, and read again for each retry. */
  queueOperations: number;
  /** Queue batches, and the test's own calls. */
  workerRequests: number;
  /** What tasks computed on the queue. A runner pays for its time instead. */
  workerCpuSeconds: number;
  /** Workers Logs: the Worker's own lines, and an assumed 1 KB for each request of either kind. */
  logBytes: number;
  /** Invocations that went past their CPU or wall time. */
  killedInvocations: number;
  runnersStarted: number;
  /** Executions of tasks, by where they ran. */
  onQueue: number;
  onRunners: number;
}

const LOG_BYTES_A_REQUEST = 1_000;

/** Adds up spans of time that may overlap, also those that have not ended. */
class Stopwatch {
  readonly #clock: VirtualClock;
  #running = 0;
  #totalMs = 0;
  #countedToMs = 0;

  constructor(clock: VirtualClock) {
    this.#clock = clock;
  }

  get totalMs(): number {
    return this.#totalMs + this.#running * (this.#clock.nowMs - this.#countedToMs);
  }

  start(): void {
    this.#change(1);
  }

  stop(): void {
    this.#change(-1);
  }

  add(spanMs: number): void {
    this.#totalMs += spanMs;
  }

  #change(by: number): void {
    this.#totalMs = this.totalMs;
    this.#countedToMs = this.#clock.nowMs;
    this.#running += by;
  }
}

/** Counts what Cloudflare would bill. */
export class Meter {
  readonly counts = {
    requests: 0,
    rowsRead: 0,
    rowsWritten: 0,
    bytesRead: 0,
    bytesWritten: 0,
    d1RowsWritten: 0,
    d1BytesSent: 0,
    queueOperations: 0,
    workerRequests: 0,
    workerCpuMs: 0,
    logBytes: 0,
    killedInvocations: 0,
    runnersStarted: 0,
    onQueue: 0,
    onRunners: 0,
  };
  /** DagObjects and TaskObjects. */
  readonly hostTime: Stopwatch;
  readonly runnerTime: Stopwatch;

  constructor(clock: VirtualClock) {
    this.hostTime = new Stopwatch(clock);
    this.runnerTime = new Stopwatch(clock);
  }

  /** Nothing else may run meanwhile, or it goes uncounted too. */
  async uncounted<Result>(action: () => Promise<Result>): Promise<Result> {
    const before = { ...this.counts };
    return action().finally(() => Object.assign(this.counts, before));
  }

  read(): Usage {
    const { workerCpuMs, ...counts } = this.counts;
    const objectMs = this.hostTime.totalMs + this.runnerTime.totalMs;
    const logBytes = counts.logBytes + (counts.requests + counts.workerRequests) * LOG_BYTES_A_REQUEST;
    return {
      dollars: dollars({
        ...counts,
        objectRequests: counts.requests,
        objectRowsRead: counts.rowsRead,
        objectRowsWritten: counts.rowsWritten,
        objectMs,
        workerCpuMs,
        logBytes,
      }),
      objectSeconds: objectMs / 1000,
      runnerSeconds: this.runnerTime.totalMs / 1000,
      workerCpuSeconds: workerCpuMs / 1000,
      ...counts,
      logBytes,
    };
  }
}
