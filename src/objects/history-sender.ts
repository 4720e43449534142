import type { HistoryBatch, Outbox } from "../engine/kernel/outbox.ts";
import type { ObjectStorage, Runtime } from "../engine/kernel/runtime.ts";
import { NEVER } from "../engine/kernel/store.ts";
import type { Committer } from "./committer.ts";

/** How long a send that has not answered is left alone before the next look. */
const STALLED_MS = 10_000;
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

  /** Commits, and starts a send if one is due. It is not awaited: a slow D1 must not hold up the object's timers. */
  commitAndSendIfDue(): void {
    const { outbox, now } = this.#committer.state;
    if (outbox.sendAt <= now && this.#sending) outbox.sendAt = now + STALLED_MS;
    if (outbox.sendAt <= now) void this.#send();
    else this.#committer.commit(() => {});
  }

  /** Returns whether history has all that was committed before this call. */
  async sync(): Promise<boolean> {
    const askedAt = this.#runtime.now();
    await this.#sending;
    for (let round = 0; round < SYNC_ROUNDS; round++) {
      const { behindSince, caughtUpTo } = this.#committer.state.outbox;
      if (behindSince === NEVER || caughtUpTo > askedAt) return true;
      if (!(await (this.#sending ?? this.#send()))) return false;
    }
    return false;
  }

  #send(): Promise<boolean> {
    const { state } = this.#committer;
    const batch = this.#committer.commit(this.#take);
    return (this.#sending = this.#write(state, batch));
  }

  async #write(state: State, { records, settle }: HistoryBatch): Promise<boolean> {
    let written = true;
    try {
      await this.#storage.sync();
      if (records.length > 0) await this.#runtime.writeHistory(records);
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
