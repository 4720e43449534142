import { withinLimit } from "../../engine/kernel/time/time-limit.ts";
import type { SetTimer } from "../definition.ts";

/** Rejects, and aborts the signal that `work` was given, if it has not answered in time. */
export async function withinTime<Result>(
  limitMs: number,
  setTimer: SetTimer,
  work: (signal: AbortSignal) => Result | Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const abort = (reason: Error): void => controller.abort(reason);
  return withinLimit({ setTimer }, work(controller.signal), { limitMs, what: "it", abort }) as Result;
}
