import { formatDuration } from "./duration.ts";
import type { Runtime } from "../runtime.ts";

function timeoutError(what: string, limitMs: number): Error {
  return Object.assign(new Error(`${what} did not finish within ${formatDuration(Math.round(limitMs))}.`), {
    name: "TimeoutError",
  });
}

export interface TimeLimit {
  limitMs: number;
  what: string;
  abort: (reason: Error) => void;
  /** Gets a function that ends the wait early. */
  onWait?: (stop: (reason: Error) => void) => void;
}

/** Waits for what user code returned, but not past the limit: code that ignores its signal is left behind. */
export function withinLimit(
  runtime: Pick<Runtime, "setTimer">,
  result: unknown,
  { limitMs, what, abort, onWait }: TimeLimit,
): unknown {
  if (typeof (result as PromiseLike<unknown> | undefined)?.then !== "function") return result;
  return new Promise((resolve, reject) => {
    const stop = (reason: Error): void => {
      cancel();
      reject(reason);
      abort(reason);
    };
    const cancel = runtime.setTimer(limitMs, () => stop(timeoutError(what, limitMs)));
    onWait?.(stop);
    const ending =
      (end: (value: unknown) => void) =>
      (value: unknown): void => {
        cancel();
        end(value);
      };
    (result as PromiseLike<unknown>).then(ending(resolve), ending(reject));
  });
}
