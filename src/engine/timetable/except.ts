import { digest } from "../kernel/values/digest.ts";
import type { Ticks } from "./timetable.ts";
import { DAY_MS, type Zone } from "./zone.ts";

/** From the first moment of a local date until the first of the next. */
type Span = [fromMs: number, untilMs: number];

/** `dayMs` is local midnight, written as if it were UTC. A clock change may skip that time, or repeat it. */
function startOfDay(dayMs: number, zone: Zone): number {
  const midnightMs = dayMs - zone.offsetAt(dayMs - DAY_MS);
  const [change] = zone.changes(dayMs - DAY_MS, midnightMs);
  return change ? Math.max(change.atMs, midnightMs - change.shiftMs) : midnightMs;
}

/** Leaves out the ticks of these local dates, which are sorted and written as "2027-01-31". */
export function exceptOn(ticks: Ticks, dates: readonly string[], zone: Zone): Ticks {
  if (dates.length === 0) return ticks;
  const days = new Set(dates.map((date) => Date.parse(date)));
  const spanOf = (dayMs: number): Span => [startOfDay(dayMs, zone), startOfDay(dayMs + DAY_MS, zone)];
  // Built on first use, since an isolate defines every DAG and asks about few.
  let known: Span[] | undefined;
  const spans = (): Span[] => (known ??= [...days].map(spanOf));

  return {
    signature: `${ticks.signature} except ${digest(`${dates.join()} ${zone.name}`)}`,
    next: (afterMs) =>
      spans().reduce(
        (tickMs, [fromMs, untilMs]) => (isWithin(tickMs, fromMs, untilMs) ? ticks.next(untilMs - 1) : tickMs),
        ticks.next(afterMs),
      ),
    previous: (beforeMs) =>
      spans().reduceRight(
        (tickMs, [fromMs, untilMs]) => (isWithin(tickMs, fromMs, untilMs) ? ticks.previous(fromMs) : tickMs),
        ticks.previous(beforeMs),
      ),
    count: (fromMs, toMs) =>
      spans().reduce(
        (count, span) => {
          const [from, to] = [Math.max(fromMs, span[0]), Math.min(toMs, span[1] - 1)];
          return from <= to ? count - ticks.count(from, to) : count;
        },
        ticks.count(fromMs, toMs),
      ),
  };
}

const isWithin = (ms: number | undefined, fromMs: number, untilMs: number): boolean =>
  ms !== undefined && ms >= fromMs && ms < untilMs;
