import type { Timetable } from "../../contract/spec.ts";

/** A schedule with no start and no end. */
export type Ticks = Omit<Timetable, "startMs">;

export function withinDates(ticks: Ticks, startMs: number | undefined, endMs: number | undefined): Timetable {
  const firstMs = startMs ?? -Infinity;
  const lastMs = endMs ?? Infinity;
  return {
    signature: `${ticks.signature} ${startMs ?? ""}..${endMs ?? ""}`,
    startMs,
    next(afterMs) {
      const tickMs = ticks.next(Math.max(afterMs, firstMs - 1));
      return tickMs !== undefined && tickMs <= lastMs ? tickMs : undefined;
    },
    previous: (beforeMs) => ticks.previous(Math.min(beforeMs, lastMs + 1)),
    count(fromMs, toMs) {
      const [from, to] = [Math.max(fromMs, firstMs), Math.min(toMs, lastMs)];
      return from <= to ? ticks.count(from, to) : 0;
    },
  };
}
