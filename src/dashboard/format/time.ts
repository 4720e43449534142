// Times are shown in the viewer's zone and language, which is what Intl does when given neither.
import { formatDuration } from "../../engine/kernel/time/duration.ts";

const day = { month: "short", day: "numeric" } as const;
const minute = { hour: "2-digit", minute: "2-digit" } as const;

const formats = {
  clock: { ...minute, second: "2-digit", hourCycle: "h23" },
  date: { year: "numeric", ...day },
  short: { ...day, ...minute },
  dated: { year: "numeric", ...day, ...minute },
  full: { dateStyle: "medium", timeStyle: "long" },
} as const;
export type TimeStyle = keyof typeof formats;

/** Making one takes long enough to show in a grid. */
const formatters = new Map<string, Intl.DateTimeFormat>();

function formatter(style: TimeStyle, timeZone: string | undefined): Intl.DateTimeFormat {
  const key = `${style} ${timeZone}`;
  const made = formatters.get(key) ?? new Intl.DateTimeFormat(undefined, { ...formats[style], timeZone });
  formatters.set(key, made);
  return made;
}

/** As a `datetime-local` control takes it. Swedish writes dates in that order. */
export const wallClock = (time: string, timeZone: string): string =>
  new Date(time).toLocaleString("sv-SE", { timeZone }).replace(" ", "T");

export function formatTime(time: string, style: TimeStyle = "short", zone?: string): string {
  const date = new Date(time);
  const needsYear = style === "short" && date.getFullYear() !== new Date().getFullYear();
  return formatter(needsYear ? "dated" : style, zone).format(date);
}

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const units = [DAY, HOUR, MINUTE, SECOND];

/** A length of time to its `parts` largest units: "3h 20m". Under a minute it is more exact: "1.4s", "80ms". */
export function formatSpan(ms: number, parts: 1 | 2 = 2): string {
  if (ms < SECOND) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 10 * SECOND && parts === 2) return `${Math.floor(ms / 100) / 10}s`;
  const step = units[units.findIndex((unit) => unit <= ms) + parts - 1] ?? SECOND;
  return formatDuration(ms - (ms % step)).replace(/(?<=\D)(?=\d)/, " ");
}

/** Whole seconds, for a clock that ticks. */
export const formatSeconds = (ms: number): string => (ms < SECOND ? "0s" : formatSpan(ms - (ms % SECOND)));

export function formatRelative(time: string, nowMs: number): string {
  const aheadMs = Date.parse(time) - nowMs;
  if (Math.abs(aheadMs) < SECOND) return "now";
  return aheadMs > 0 ? `in ${formatSeconds(aheadMs)}` : `${formatSpan(-aheadMs, 1)} ago`;
}

export interface Timed {
  startedAt: string | null;
  endedAt: string | null;
  idleMs?: number;
}

/** How long something took, or has taken so far. Null if it never started. */
export function elapsedMs({ startedAt, endedAt, idleMs = 0 }: Timed, nowMs: number): number | null {
  if (startedAt === null) return null;
  return Math.max(0, (endedAt === null ? nowMs : Date.parse(endedAt)) - Date.parse(startedAt) - idleMs);
}

const axisSteps = [
  ...[1, 10, 100].flatMap((unit) => [1, 2, 5].map((count) => count * unit)),
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];

/** Round offsets from 0 up to `spanMs`, about `count` of them at most. */
export function axisTicks(spanMs: number, count: number): number[] {
  const step = axisSteps.find((candidate) => candidate * count >= spanMs) ?? Math.ceil(spanMs / count / DAY) * DAY;
  return Array.from({ length: Math.floor(spanMs / step) + 1 }, (_, index) => index * step);
}

/** The engine's reasons, notes and log lines give times in UTC. */
export const withLocalTimes = (text: string): string =>
  text.replace(/\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g, (time) =>
    Number.isNaN(Date.parse(time)) ? time : formatTime(time),
  );
