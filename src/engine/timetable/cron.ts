import type { Cron } from "croner";
import { Refusal } from "../kernel/refusal.ts";
import { type WallCounter, cronIn, hasFixedTimes, normaliseCron, wallCounter } from "./cron-pattern.ts";
import type { Ticks } from "./timetable.ts";
import { DAY_MS, type Zone } from "./zone.ts";

/** Any time serves: a pattern that fires at all does so within decades of it. */
const SOME_DATE = new Date("2024-01-01T00:00:00Z");

function assertFires(expression: string): void {
  let first: Date | null;
  try {
    first = cronIn(expression).nextRun(SOME_DATE);
  } catch (error) {
    const cause = (error as Error).message.replace("CronPattern: ", "").replace(/\.?$/, ".");
    throw new Refusal("invalid", `"${expression}" is not a cron expression. ${cause}`);
  }
  if (!first) throw new Refusal("invalid", `"${expression}" names a date that never comes.`);
}

/** The one that `pick` chooses, of the dates that there are. */
function choose(pick: (...ms: number[]) => number, dates: (Date | null | undefined)[]): number | undefined {
  const ticksMs = dates.flatMap((date) => date?.getTime() ?? []);
  return ticksMs.length > 0 ? pick(...ticksMs) : undefined;
}

function createTicks(expressions: readonly string[], zone: Zone): Ticks {
  expressions.forEach(assertFires);
  // Built on first use, since an isolate defines every DAG and asks about few.
  let built: Cron[] | undefined;
  const crons = (): Cron[] => (built ??= expressions.map((expression) => cronIn(expression, zone)));
  let countOnWall: WallCounter | undefined;

  const next = (afterMs: number): number | undefined =>
    choose(
      Math.min,
      crons().map((cron) => cron.nextRun(new Date(afterMs))),
    );

  // Ticks fall on whole seconds, and croner ignores the milliseconds of a reference.
  const previous = (beforeMs: number): number | undefined =>
    choose(
      Math.max,
      crons().map((cron) => cron.previousRuns(1, new Date(Math.ceil(beforeMs / 1000) * 1000))[0]),
    );

  function countSteady(fromMs: number, untilMs: number): number {
    if (fromMs >= untilMs) return 0;
    const offsetMs = zone.offsetAt(fromMs);
    return (countOnWall ??= wallCounter(expressions))(fromMs + offsetMs, untilMs + offsetMs);
  }

  function countOneByOne(fromMs: number, untilMs: number): number {
    let count = 0;
    for (let tickMs = next(fromMs - 1); tickMs !== undefined && tickMs < untilMs; tickMs = next(tickMs)) count++;
    return count;
  }

  /**
   * A clock change moves or drops fixed times only for as long after it as the clock was shifted. The rest is arithmetic,
   * which `npm run bench -- cron` compares with asking croner for each tick.
   */
  function count(fromMs: number, toMs: number): number {
    const untilMs = toMs + 1;
    const isFixed = expressions.some(hasFixedTimes);
    let total = 0;
    let doneMs = fromMs;
    for (const { atMs, shiftMs } of zone.changes(fromMs - DAY_MS, toMs)) {
      const settledMs = Math.min(atMs + (isFixed ? Math.abs(shiftMs) : 0), untilMs);
      if (settledMs <= doneMs) continue;
      total += countSteady(doneMs, atMs) + countOneByOne(Math.max(doneMs, atMs), settledMs);
      doneMs = settledMs;
    }
    return total + countSteady(doneMs, untilMs);
  }

  return { signature: `${expressions.join("; ")} ${zone.name}`, next, previous, count };
}

const known = new Map<string, Ticks>();

/** The ticks of all the expressions, each once. Throws a Refusal for one that is malformed or never fires. */
export function cronTicks(expressions: readonly string[], zone: Zone): Ticks {
  const key = JSON.stringify([expressions, zone.name]);
  const ticks = known.get(key) ?? createTicks([...new Set(expressions.map(normaliseCron))].sort(), zone);
  known.set(key, ticks);
  return ticks;
}
