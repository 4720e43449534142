import { formatDuration } from "./duration.ts";
import type { Runtime } from "../runtime.ts";

function timeoutError(what: string, limitMs: number): Error {
  return Object.assign(new Error(`${what} did not finish within ${formatDuration(Math.round(limitMs))}.`), {
    name: "TimeoutError",
  });
}

/** For a wait that is under way. Once it is over, these do nothing. */
export interface LimitedWait {
  /** Rejects, and aborts the code. */
  stop(reason: Error): void;
  /** Resolves with nothing, and leaves the code as it is. */
  end(): void;
  /** The limit counts afresh. */
  renew(limitMs: number): void;
}

export interface TimeLimit {
  limitMs: number;
  what: string;
  abort: (reason: Error) => void;
  onWait?: (wait: LimitedWait) => void;
}

class Wait implements LimitedWait {
  readonly #runtime: Pick<Runtime, "setTimer">;
  readonly #limit: TimeLimit;
  readonly #ended = Promise.withResolvers<unknown>();
  #cancel: (() => void) | undefined;

  constructor(runtime: Pick<Runtime, "setTimer">, limit: TimeLimit) {
    this.#runtime = runtime;
    this.#limit = limit;
  }

  for(result: PromiseLike<unknown>): Promise<unknown> {
    this.#arm(this.#limit.limitMs);
    result.then(
      (value) => this.end(value),
      (error: unknown) => this.#disarm() && this.#ended.reject(error),
    );
    return this.#ended.promise;
  }

  stop(reason: Error): void {
    if (!this.#disarm()) return;
    this.#ended.reject(reason);
    this.#limit.abort(reason);
  }

  end(value?: unknown): void {
    if (this.#disarm()) this.#ended.resolve(value);
  }

  renew(limitMs: number): void {
    if (this.#disarm()) this.#arm(limitMs);
  }

  #arm(limitMs: number): void {
    this.#cancel = this.#runtime.setTimer(limitMs, () => this.stop(timeoutError(this.#limit.what, limitMs)));
  }

  /** Returns whether it was still waiting. */
  #disarm(): boolean {
    const cancel = this.#cancel;
    this.#cancel = undefined;
    cancel?.();
    return cancel !== undefined;
  }
}

/** Waits for what user code returned, but not past the limit: code that ignores its signal is left behind. */
export function withinLimit(runtime: Pick<Runtime, "setTimer">, result: unknown, limit: TimeLimit): unknown {
  if (typeof (result as PromiseLike<unknown> | undefined)?.then !== "function") return result;
  const wait = new Wait(runtime, limit);
  limit.onWait?.(wait);
  return wait.for(result as PromiseLike<unknown>);
}
