import { formatDuration } from "../../core/duration.ts";
import type { SetTimer } from "../definition.ts";

/** Rejects, and aborts the signal that `work` was given, if it has not answered in time. */
export async function withinTime<Result>(
  limitMs: number,
  setTimer: SetTimer,
  work: (signal: AbortSignal) => Result | Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const late = Promise.withResolvers<never>();
  const cancel = setTimer(limitMs, () => {
    const error = new Error(`it gave no answer within ${formatDuration(limitMs)}`);
    late.reject(error);
    controller.abort(error);
  });
  try {
    return await Promise.race([late.promise, work(controller.signal)]);
  } finally {
    cancel();
  }
}
