import type { Ticks } from "./timetable.ts";

/** A tick every `everyMs` of elapsed time, one of them at `anchorMs`. Clock changes do not move them. */
export function intervalTicks(everyMs: number, anchorMs: number): Ticks {
  const lastUpTo = (ms: number): number => Math.floor((ms - anchorMs) / everyMs);
  const lastBefore = (ms: number): number => Math.ceil((ms - anchorMs) / everyMs) - 1;
  return {
    signature: `every ${everyMs}`,
    next: (afterMs) => anchorMs + (lastUpTo(afterMs) + 1) * everyMs,
    previous: (beforeMs) => anchorMs + lastBefore(beforeMs) * everyMs,
    count: (fromMs, toMs) => lastUpTo(toMs) - lastBefore(fromMs),
  };
}
