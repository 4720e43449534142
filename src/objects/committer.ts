// Load, commit, send: the part that a DagObject and a TaskObject share.
import { Refusal } from "../engine/kernel/refusal.ts";
import type { ObjectStorage, Runtime } from "../engine/kernel/runtime.ts";
import { NEVER } from "../engine/kernel/store.ts";

export interface Rules<State> {
  /** Writes nothing. */
  load(now: number): State;
  /** Finishes a commit, and returns when the object must wake next. */
  settle(state: State): number;
  /** Starts what the commit has called for. */
  send?(state: State): void;
}

/** An overdue alarm may only be late. Setting it again for every call would keep it from ever firing. */
const REARM_GAP_MS = 1_000;
const ALARM_RETRY_MS = 5_000;

export class Committer<State extends { now: number }> {
  readonly #name: string;
  readonly #storage: ObjectStorage;
  readonly #runtime: Runtime;
  readonly #rules: Rules<State>;
  #state: State | undefined;
  #alarmAt = NEVER;
  #rearmedAt = -NEVER;
  /** Await this before the first commit, so that it does not set an alarm that is already set. */
  starting: Promise<void> | undefined;

  constructor(name: string, storage: ObjectStorage, runtime: Runtime, rules: Rules<State>) {
    this.#name = name;
    this.#storage = storage;
    this.#runtime = runtime;
    this.#rules = rules;
    const start = (at: number | null): void => {
      this.#alarmAt = at ?? NEVER;
      this.starting = undefined;
    };
    this.starting = storage.getAlarm().then(start, () => start(null));
  }

  get alarmAt(): number | null {
    return this.#alarmAt === NEVER ? null : this.#alarmAt;
  }

  /** For reading only. */
  get state(): State {
    const now = this.#runtime.now();
    const state = (this.#state ??= this.#rules.load(now));
    state.now = now;
    return state;
  }

  /** State, outbox and alarm change together or not at all. */
  commit<Result>(change: (state: State) => Result): Result {
    const { state } = this;
    const alarmAt = this.#alarmAt;
    let result: Result;
    try {
      result = this.#storage.transaction(() => {
        const answer = change(state);
        this.#arm(this.#rules.settle(state), state.now);
        return answer;
      });
    } catch (error) {
      // A refusal comes before any change. After anything else, memory no longer matches storage.
      if (!(error instanceof Refusal)) {
        this.#state = undefined;
        this.#alarmAt = alarmAt;
      }
      throw error;
    }
    this.#rules.send?.(state);
    return result;
  }

  /** The alarm only ever moves earlier, since each setting is a billed row. When it fires early, it is set anew. */
  #arm(wantedAt: number, now: number): void {
    if (wantedAt === NEVER) return;
    const at = Math.max(Math.ceil(wantedAt), now + 1);
    if (this.#alarmAt < now) {
      // The platform drops an alarm whose handler keeps failing, so an overdue one counts as unset.
      if (now - this.#rearmedAt < REARM_GAP_MS) return;
      this.#rearmedAt = now;
    } else if (this.#alarmAt <= at) return;
    this.#storage.setAlarm(at);
    this.#alarmAt = at;
  }

  /** Runs an alarm's work. It never rejects, or the platform would give up on the alarm after a few tries. */
  async alarm(work: () => Promise<void> | void): Promise<void> {
    await this.starting;
    this.#alarmAt = NEVER;
    this.#rearmedAt = -NEVER;
    try {
      await work();
    } catch (error) {
      this.logFailure("alarm_failed", error);
      const now = this.#runtime.now();
      this.#arm(now + ALARM_RETRY_MS, now);
    }
  }

  logFailure(event: string, error: unknown): void {
    const cause = error instanceof Error ? (error.cause ?? error.stack ?? error) : error;
    this.#runtime.log("error", event, { object: this.#name, error: String(cause) });
  }
}
