// Load, commit, send: the part that a DagObject and a TaskObject share.
import { Refusal } from "../engine/kernel/refusal.ts";
import type { ObjectStorage, Runtime } from "../engine/kernel/runtime.ts";
import { createMask } from "../engine/kernel/secrets/mask.ts";
import { NEVER, type Store } from "../engine/kernel/storage/store.ts";

export interface Rules<State> {
  /** `store` takes writes only during a commit. */
  load(store: Store, now: number): State;
  begin?(state: State): void;
  /** Finishes a commit, and returns when the object must wake next. */
  settle(state: State): number;
  /** Starts what the commit has called for. */
  send?(state: State): void;
}

/** An overdue alarm may only be late. Setting it again for every call would keep it from ever firing. */
const REARM_GAP_MS = 1_000;
const ALARM_RETRY_MS = 5_000;
/** The platform repeats an alarm whose handler is cut short, so a wake-up this far off can wait until that has ended. */
const FAR_MS = 5_000;

export class Committer<State extends { now: number }> {
  readonly #name: string;
  readonly #storage: ObjectStorage;
  readonly #runtime: Runtime;
  readonly #rules: Rules<State>;
  #state: State | undefined;
  #phase: "reading" | "committing" | "written" = "reading";
  #alarmAt = NEVER;
  #rearmedAt = -NEVER;
  /** Set while an alarm's handler runs: the wake-up to set when it ends. */
  #afterHandlerAt: number | undefined;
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
    const state = (this.#state ??= this.#rules.load(this.#guardedStore(), now));
    state.now = now;
    return state;
  }

  /** State, outbox and alarm change together or not at all. */
  commit<Result>(change: (state: State) => Result): Result {
    const { state } = this;
    const [alarmAt, afterHandlerAt] = [this.#alarmAt, this.#afterHandlerAt];
    let result: Result;
    try {
      this.#phase = "committing";
      result = this.#storage.transaction(() => {
        this.#rules.begin?.(state);
        const answer = change(state);
        this.#arm(this.#rules.settle(state), state.now);
        return answer;
      });
    } catch (error) {
      // A rule refuses before it changes anything. After anything else, memory no longer matches storage.
      if (!(error instanceof Refusal) || this.#phase === "written") {
        this.#state = undefined;
        this.#alarmAt = alarmAt;
        this.#afterHandlerAt = afterHandlerAt;
      }
      throw error;
    } finally {
      this.#phase = "reading";
    }
    this.#rules.send?.(state);
    return result;
  }

  #guardedStore(): Store {
    const storage = this.#storage;
    const writing = (key: string): Store => {
      if (this.#phase === "reading") throw new Error(`"${key}" was to be changed outside a commit.`);
      this.#phase = "written";
      return storage;
    };
    return {
      get: (key) => storage.get(key),
      list: (range) => storage.list(range),
      put: (key, value) => writing(key).put(key, value),
      delete: (key) => writing(key).delete(key),
    };
  }

  /** The alarm only ever moves earlier, since each setting is a billed row. When it fires early, it is set anew. */
  #arm(wantedAt: number, now: number): void {
    if (this.#afterHandlerAt !== undefined) {
      this.#afterHandlerAt = wantedAt;
      if (wantedAt > now + FAR_MS) return;
    }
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
    this.#afterHandlerAt = NEVER;
    try {
      await work();
    } catch (error) {
      this.logFailure("alarm_failed", error);
      this.#afterHandlerAt = Math.min(this.#afterHandlerAt, this.#runtime.now() + ALARM_RETRY_MS);
    }
    const wantedAt = this.#afterHandlerAt;
    this.#afterHandlerAt = undefined;
    if (this.#alarmAt === NEVER) this.#arm(wantedAt, this.#runtime.now());
  }

  logFailure(event: string, error: unknown): void {
    const cause = error instanceof Error ? (error.cause ?? error.stack ?? error) : error;
    this.#runtime.log("error", event, { object: this.#name, error: createMask(this.#runtime.env, [])(String(cause)) });
  }
}
