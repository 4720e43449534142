// Times and durations as callers write them, with the field's name in each refusal.
import { formatDuration, parseDuration } from "../../engine/kernel/time/duration.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { parseMoment } from "../../engine/timetable/moment.ts";

const LONGEST_WAIT_MS = 10 * 60_000;
// Times are stored and sorted as text, which needs years of four digits, with room for a schedule's next tick.
const EARLIEST_MS = Date.UTC(1900);
const LATEST_MS = Date.UTC(9000);

/** Puts `place` before the message of a Refusal that `read` throws. */
export function within<Value>(place: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(error.kind, `${place}: ${error.message}`, [{ field: place, message: error.message }]);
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

export function readTime(what: string, text: string, timezone: string, edge?: "end"): number {
  // In a query string, the "+" of an offset arrives as a space.
  const ms = parseMoment(text.replace(/(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$/, "$1+$2"), { what, timezone, edge });
  if (ms >= EARLIEST_MS && ms < LATEST_MS) return ms;
  throw new Refusal("invalid", `${what} must be in the years 1900 to 8999, but is ${JSON.stringify(text.trim())}.`);
}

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
  const toMs = to === undefined ? undefined : readTime("to", to, timezone, "end");
  if (fromMs !== undefined && toMs !== undefined && fromMs > toMs) {
    throw new Refusal("invalid", `from (${from}) is after to (${to}). Swap them.`, [
      { field: "to", message: "It is before the start of the range." },
    ]);
  }
  return { fromMs, toMs };
}

/** For callers in code, who may give a Date. An invalid one becomes a text that `readTime` refuses. */
export const timeText = (time: string | Date): string => (time instanceof Date ? String(time.toJSON() ?? time) : time);
