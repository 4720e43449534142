// Times and durations as callers write them, with the field's name in each refusal.
import { formatDuration, parseDuration } from "../core/duration.ts";
import { Refusal } from "../core/refusal.ts";
import { parseTime } from "../core/timetable/parse-time.ts";

const LONGEST_WAIT_MS = 10 * 60_000;

/** Puts `place` before the message of a Refusal that `read` throws. */
export function within<Value>(place: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw error instanceof Refusal ? new Refusal(error.kind, `${place}: ${error.message}`) : error;
  }
}

export const readDuration = (field: string, text: string): number => within(field, () => parseDuration(text));

export function readWait(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const waitMs = readDuration("wait", text);
  if (waitMs <= LONGEST_WAIT_MS) return waitMs;
  const [asked, limit] = [waitMs, LONGEST_WAIT_MS].map(formatDuration);
  throw new Refusal("invalid", `wait: ${asked} is over the limit of ${limit}. Ask again when the wait ends.`);
}

export const readTime = (field: string, text: string, timezone: string): number =>
  within(field, () => parseTime(text, timezone));

/** Both ends are inclusive, so a date alone as `to` stands for the end of that day. */
export function readRange(from: string, to: string, timezone: string): { fromMs: number; toMs: number };
export function readRange(
  from: string | undefined,
  to: string | undefined,
  timezone: string,
): { fromMs?: number; toMs?: number };
export function readRange(
  from: string | undefined,
  to: string | undefined,
  timezone: string,
): { fromMs?: number; toMs?: number } {
  const fromMs = from === undefined ? undefined : readTime("from", from, timezone);
  const toMs = to === undefined ? undefined : within("to", () => parseTime(to, timezone, "end"));
  if (fromMs !== undefined && toMs !== undefined && fromMs > toMs) {
    throw new Refusal("invalid", `from (${from}) is after to (${to}). Swap them.`);
  }
  return { fromMs, toMs };
}
