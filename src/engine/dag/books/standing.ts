import type { DagStatus } from "../../../contract/history.ts";
import type { UrlParts } from "../../../contract/protocol.ts";
import { taskStates } from "../../../contract/states.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import type { RunHeader } from "../model/header.ts";

interface Stored {
  paused: { reason: string } | undefined;
  failedRunsInARow: number;
  /** All that have ever counted towards that. */
  failedRuns: number;
  hasDeletedRuns: true | undefined;
  baseUrl: string | undefined;
  urlSecret: string | undefined;
}

type Totals = Pick<DagStatus, "finishedRuns" | "finishedTasks">;

/** What is true of the DAG as a whole: its pause, its failures in a row, its totals, and whether history knows. */
export class Standing {
  readonly #state: ObjectState;
  readonly #stored: Stored;
  readonly #totals: Totals;
  /** History lacks a pause or a tick, which a restart must not forget. */
  readonly #owed: { statusUnsent: true | undefined };
  #hasNewTotals = false;
  #isUnsent: boolean;
  #queueDelayMs = 0;

  constructor(state: ObjectState) {
    this.#state = state;
    this.#stored = state.meta.part<Stored>({
      paused: undefined,
      failedRunsInARow: 0,
      failedRuns: 0,
      hasDeletedRuns: undefined,
      baseUrl: undefined,
      urlSecret: undefined,
    });
    this.#totals = state.meta.lazyPart<Totals>({ finishedRuns: {}, finishedTasks: {} });
    this.#owed = state.meta.lazyPart<{ statusUnsent: true | undefined }>({ statusUnsent: undefined });
    this.#isUnsent = this.#owed.statusUnsent ?? false;
    if (this.#isUnsent) state.outbox.schedule();
  }

  get pausedReason(): string | undefined {
    return this.#stored.paused?.reason;
  }

  get isPaused(): boolean {
    return this.#stored.paused !== undefined;
  }

  get hasDeletedRuns(): boolean {
    return this.#stored.hasDeletedRuns ?? false;
  }

  /** Where this deployment is reached, for event URLs. */
  get baseUrl(): string | undefined {
    return this.#stored.baseUrl;
  }

  /** Behind the URLs that steps make. */
  get urlSecret(): string | undefined {
    return this.#stored.urlSecret;
  }

  get isUnsent(): boolean {
    return this.#isUnsent;
  }

  get figures(): Totals & { queueDelayMs: number } {
    const { finishedRuns, finishedTasks } = this.#totals;
    return { finishedRuns: { ...finishedRuns }, finishedTasks: { ...finishedTasks }, queueDelayMs: this.#queueDelayMs };
  }

  pause(reason: string): void {
    this.#stored.paused = { reason };
    this.changed();
  }

  unpause(): void {
    this.#stored.paused = undefined;
    this.#stored.failedRunsInARow = 0;
    this.changed();
  }

  noteDeletedRun(): void {
    this.#stored.hasDeletedRuns = true;
  }

  noteBaseUrl(baseUrl: string): void {
    this.#stored.baseUrl = baseUrl;
  }

  urlParts(randomId: () => string): UrlParts {
    return { baseUrl: this.#stored.baseUrl, secret: (this.#stored.urlSecret ??= randomId()) };
  }

  noteQueueDelay(delayMs: number): void {
    this.#queueDelayMs = delayMs;
  }

  /** Returns which failure of the DAG this is, and how many there are in a row. */
  countFailure(): { number: number; inARow: number } {
    return { number: ++this.#stored.failedRuns, inARow: ++this.#stored.failedRunsInARow };
  }

  /** After a success, or the repair of the failure with this number, only later failures are in a row. */
  breakStreak(failureNumber: number = this.#stored.failedRuns): void {
    this.#stored.failedRunsInARow = Math.min(this.#stored.failedRunsInARow, this.#stored.failedRuns - failureNumber);
  }

  /** The totals are stored with the next send to history, and not for each run. */
  addToTotals({ state, counts }: RunHeader): void {
    const { finishedRuns, finishedTasks } = this.#totals;
    finishedRuns[state] = (finishedRuns[state] ?? 0) + 1;
    for (const taskState of taskStates) {
      const count = counts?.[taskState];
      if (count) finishedTasks[taskState] = (finishedTasks[taskState] ?? 0) + count;
    }
    this.#isUnsent = this.#hasNewTotals = true;
  }

  /** For a change that history must hear of. */
  changed(): void {
    this.#isUnsent = this.#owed.statusUnsent = true;
    this.#state.meta.saveLazyParts();
    this.#state.outbox.schedule();
  }

  /** Returns what to call with the write's outcome. `savesSoon` says whether `meta` is sure to be written again. */
  send(savesSoon: () => boolean): (written: boolean) => void {
    this.#isUnsent = false;
    return (written) => {
      this.#isUnsent ||= !written;
      if (this.#isUnsent) return;
      this.#owed.statusUnsent = undefined;
      if (this.#hasNewTotals || !savesSoon()) this.#state.meta.saveLazyParts();
      this.#hasNewTotals = false;
    };
  }
}
