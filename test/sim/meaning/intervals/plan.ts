// Draws a schedule and its later versions, and works out their ticks by arithmetic of its own.
import { START_MS } from "../../plan.ts";
import type { Random } from "../../random.ts";

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
export const END_MS = START_MS + 5 * DAY_MS;

/** Hours ahead of UTC. None of them changes its clocks in December or January. */
const zones = { UTC: 0, "Europe/Berlin": 1, "America/New_York": -5, "Asia/Kolkata": 5.5 };

export interface Version {
  deployedAtMs: number;
  form: "cron" | "every";
  /** Hours between ticks. */
  period: number;
  /** A cron's first hour of the day. */
  hour: number;
  zone: keyof typeof zones;
  startMs: number;
}

export interface Plan {
  versions: Version[];
  catchup: boolean;
  maxActiveRuns?: number;
  failRate: number;
}

export interface Span {
  startMs: number;
  endMs: number;
}

export function scheduleOf({ form, period, hour }: Version): string | { every: `${number}h` } {
  const hours = Array.from({ length: 24 / period }, (_, index) => hour + index * period);
  return form === "every" ? { every: `${period}h` } : `0 ${hours.join(",")} * * *`;
}

/** The latest whole interval that ends at or before the time. */
export function intervalAt({ form, period, hour, zone, startMs }: Version, atMs: number): Span {
  const [phaseMs, periodMs] = [form === "every" ? startMs : (hour - zones[zone]) * HOUR_MS, period * HOUR_MS];
  const endMs = phaseMs + Math.floor((atMs - phaseMs) / periodMs) * periodMs;
  return { startMs: endMs - periodMs, endMs };
}

/** The intervals of the ticks in a range, both ends included, and within the schedule's dates. */
export function intervalsIn(version: Version, fromMs: number, toMs: number): Span[] {
  const intervals: Span[] = [];
  let interval = intervalAt(version, Math.min(toMs, END_MS));
  for (; interval.endMs >= Math.max(fromMs, version.startMs); interval = intervalAt(version, interval.startMs)) {
    intervals.unshift(interval);
  }
  return intervals;
}

function drawTicks(random: Random): Pick<Version, "form" | "period" | "hour"> {
  const period = random.pick([8, 12, 24, 24]);
  return { form: random.chance(0.75) ? "cron" : "every", period, hour: random.int(0, period - 1) };
}

const drawZone = (random: Random) => random.pick(Object.keys(zones) as Version["zone"][]);

export function drawPlan(random: Random): Plan {
  const startMs = START_MS - random.int(0, 48) * HOUR_MS;
  const versions: Version[] = [{ deployedAtMs: START_MS, ...drawTicks(random), zone: drawZone(random), startMs }];
  random.times(0, 3, () => {
    const last = versions.at(-1)!;
    const change = random.pick([
      () => drawTicks(random),
      () => ({ hour: (last.hour + random.pick([1, last.period - 1])) % last.period }),
      () => ({ zone: drawZone(random) }),
      () => ({ startMs: last.startMs - random.int(1, 72) * HOUR_MS }),
    ])();
    versions.push({ ...last, ...change, deployedAtMs: last.deployedAtMs + random.int(1, 36 * HOUR_MS) });
  });
  return {
    versions,
    catchup: random.chance(0.5),
    maxActiveRuns: random.maybe(0.3, () => random.int(1, 2)),
    failRate: random.pick([0, 0.3]),
  };
}
