import type { ObjectStorage, Runtime } from "../engine/kernel/runtime.ts";
import type { HistoryBatch, Outbox } from "../engine/kernel/storage/outbox.ts";
import { withinLimit } from "../engine/kernel/time/time-limit.ts";
import type { Committer } from "./committer.ts";

/** A write that has not answered by then counts as failed. Should it land after all, its versions are the older. */
const WRITE_LIMIT_MS = 60_000;
/** An alarm waits this long for its write, which saves the alarm that would watch it. */
const ALARM_WAIT_MS = 250;
/** A reader waits for at most this many batches. */
const SYNC_ROUNDS = 20;

/** Sends an object's outbox to history, one batch at a time so that they arrive in order. */
export class HistorySender<State extends { now: number; outbox: Outbox }> {
  readonly #committer: Committer<State>;
  readonly #storage: ObjectStorage;
  readonly #runtime: Runtime;
  readonly #take: (state: State) => HistoryBatch;
  #sending: Promise<boolean> | undefined;

  constructor(
    committer: Committer<State>,
    storage: ObjectStorage,
    runtime: Runtime,
    take: (state: State) => HistoryBatch,
  ) {
    this.#committer = committer;
    this.#storage = storage;
    this.#runtime = runtime;
    this.#take = take;
  }

  /** Commits, and starts a send if one is due. It waits only briefly: a slow D1 must not hold up the object's timers. */
  commitAndSendIfDue(change?: (state: State) => void): Promise<void> | undefined {
    const { outbox, now } = this.#committer.state;
    const isDue = outbox.sendAt <= now;
    if (isDue && !this.#sending) {
      const sending = this.#send(change);
      return this.#committer.alarmAt === null ? this.#waitBriefly(sending) : undefined;
    }
    this.#committer.commit((state) => {
      change?.(state);
      if (isDue) state.outbox.keepWaiting();
    });
    return undefined;
  }

  #waitBriefly(sending: Promise<boolean>): Promise<void> {
    return new Promise((resolve) => {
      const cancel = this.#runtime.setTimer(ALARM_WAIT_MS, resolve);
      void sending.then(() => (cancel(), resolve()));
    });
  }

  /** Returns whether history has all that was committed before this call. */
  async sync(): Promise<boolean> {
    const askedAt = this.#runtime.now();
    await this.#sending;
    for (let round = 0; round < SYNC_ROUNDS; round++) {
      if (this.#committer.state.outbox.hasSent(askedAt)) return true;
      if (!(await (this.#sending ?? this.#send()))) return false;
    }
    return false;
  }

  #send(change?: (state: State) => void): Promise<boolean> {
    const { state } = this.#committer;
    const batch = this.#committer.commit((current) => {
      change?.(current);
      return this.#take(current);
    });
    return (this.#sending = this.#write(state, batch));
  }

  async #write(state: State, { records, settle }: HistoryBatch): Promise<boolean> {
    let written = true;
    try {
      await this.#storage.sync();
      const limit = { limitMs: WRITE_LIMIT_MS, what: "The write to D1", abort: () => {} };
      if (records.length > 0) await withinLimit(this.#runtime, this.#runtime.writeHistory(records), limit);
    } catch (error) {
      written = false;
      this.#committer.logFailure("history_write_failed", error);
    }
    this.#sending = undefined;
    try {
      // If the state was loaded again meanwhile, it sends all of this again.
      this.#committer.commit((current) => current === state && settle(written));
    } catch (error) {
      this.#committer.logFailure("history_commit_failed", error);
    }
    return written;
  }
}
