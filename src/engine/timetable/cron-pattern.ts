import { Cron, CronPattern } from "croner";
import { Refusal } from "../kernel/refusal.ts";
import { DAY_MS, type Zone } from "./zone.ts";

// With "no-wildcard", a job at fixed times fires once when the clock repeats or skips them, as in classic cron.
const dialect = { mode: "5-part", fixedTimeRule: "no-wildcard", sloppyRanges: true } as const;

const presets = new Map([
  ["@hourly", "0 * * * *"],
  ["@daily", "0 0 * * *"],
  ["@midnight", "0 0 * * *"],
  ["@weekly", "0 0 * * 0"],
  ["@monthly", "0 0 1 * *"],
  ["@quarterly", "0 0 1 */3 *"],
  ["@yearly", "0 0 1 1 *"],
  ["@annually", "0 0 1 1 *"],
]);

const LONG_NAME =
  /\b(?:(?:MON|TUES|WEDNES|THURS|FRI|SATUR|SUN)DAY|JANUARY|FEBRUARY|MARCH|APRIL|JUNE|JULY|AUGUST|OCTOBER|(?:SEPT|NOV|DEC)EMBER)\b/g;

/** Five fields with single spaces, and presets spelt out. */
export function normaliseCron(expression: string): string {
  const fields = expression.trim().split(/\s+/);
  const preset = presets.get(fields.join(" ").toLowerCase());
  if (preset) return preset;
  if (fields.length === 5)
    return fields
      .join(" ")
      .toUpperCase()
      .replace(LONG_NAME, (name) => name.slice(0, 3));
  const mend = expression.trim().startsWith("@")
    ? `The presets are ${[...presets.keys()].join(", ")}.`
    : `It needs 5 fields (minute, hour, day, month, weekday) and has ${fields.length}. For a fixed interval, write { every: "30s" }.`;
  throw new Refusal("invalid", `${JSON.stringify(expression)} is not a cron expression. ${mend}`);
}

/** A fixed offset spares croner the time zone look-ups, which are most of its cost. */
export const cronIn = (expression: string, zone?: Zone): Cron =>
  new Cron(
    expression,
    zone && zone.name !== "UTC" ? { ...dialect, timezone: zone.name } : { ...dialect, utcOffset: 0 },
  );

/** False for a pattern with a wildcard in its minute or hour, which simply follows the clock through a change. */
export const hasFixedTimes = (expression: string): boolean =>
  new CronPattern(expression, undefined, dialect).isFixedTime;

/** Counts the ticks of patterns on a clock that never changes. Times are local, written as if they were UTC. */
export type WallCounter = (fromMs: number, untilMs: number) => number;

function readPattern(expression: string): { days: Cron; timesMs: number[] } {
  const { hour, minute } = new CronPattern(expression, undefined, dialect);
  const members = (field: number[]): number[] => field.flatMap((isSet, value) => (isSet ? [value] : []));
  return {
    days: cronIn(["0", "0", ...expression.split(" ").slice(2)].join(" ")),
    timesMs: members(hour).flatMap((h) => members(minute).map((m) => (h * 60 + m) * 60_000)),
  };
}

export function wallCounter(expressions: readonly string[]): WallCounter {
  const patterns = expressions.map(readPattern);

  // Days that the same patterns match share one list of times.
  const timesByMatch = new Map<string, number[]>();
  function timesOn(day: Date): number[] {
    const matches = patterns.map(({ days }) => days.match(day));
    const timesMs = timesByMatch.get(matches.join()) ?? [
      ...new Set(patterns.flatMap((pattern, position) => (matches[position] ? pattern.timesMs : []))),
    ];
    timesByMatch.set(matches.join(), timesMs);
    return timesMs;
  }

  // Which days match depends only on the month, its length and its first weekday.
  const daysByShape = new Map<string, number[][]>();
  function timesByDay(start: Date, length: number): number[][] {
    const shape = `${start.getUTCMonth()} ${length} ${start.getUTCDay()}`;
    const times =
      daysByShape.get(shape) ?? Array.from({ length }, (_, day) => timesOn(new Date(start.getTime() + day * DAY_MS)));
    daysByShape.set(shape, times);
    return times;
  }

  return (fromMs, untilMs) => {
    let count = 0;
    const month = new Date(Math.floor(fromMs / DAY_MS) * DAY_MS);
    month.setUTCDate(1);
    while (month.getTime() < untilMs) {
      const start = new Date(month);
      month.setUTCMonth(month.getUTCMonth() + 1);
      for (const [day, timesMs] of timesByDay(start, (month.getTime() - start.getTime()) / DAY_MS).entries()) {
        const dayMs = start.getTime() + day * DAY_MS;
        if (dayMs >= fromMs && dayMs + DAY_MS <= untilMs) count += timesMs.length;
        else if (dayMs + DAY_MS > fromMs && dayMs < untilMs) {
          count += timesMs.filter((timeMs) => dayMs + timeMs >= fromMs && dayMs + timeMs < untilMs).length;
        }
      }
    }
    return count;
  };
}
