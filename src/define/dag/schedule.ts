import type { DagSpec } from "../../contract/spec.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { cronTicks } from "../../engine/timetable/cron.ts";
import { exceptOn } from "../../engine/timetable/except.ts";
import { intervalTicks } from "../../engine/timetable/interval.ts";
import { parseDay, parseMoment } from "../../engine/timetable/moment.ts";
import { type Ticks, withinDates } from "../../engine/timetable/timetable.ts";
import { zoneNamed } from "../../engine/timetable/zone.ts";
import { type Asset, assetOption, isAsset } from "../asset.ts";
import type { DagDefinition } from "../definition.ts";
import { DefinitionError } from "../errors.ts";
import { duration, kind, listOf, optionsOf, readOptions, type Duration } from "../options/kinds.ts";

/** A cron expression or preset, a list of those, a fixed interval, or the updates of assets. */
export type Schedule =
  | string
  | readonly string[]
  | { every: Duration }
  | Asset
  | { all: readonly Asset[] }
  | { any: readonly Asset[] };

interface ScheduleOptions {
  schedule?: unknown;
  timezone?: string;
  startDate?: string | Date;
  endDate?: string | Date;
  except?: string[];
}

type ResolvedSchedule = Pick<DagSpec, "timetable" | "assets"> &
  Pick<DagDefinition, "schedule" | "timezone" | "startDateMs" | "endDateMs" | "except">;

const cronList = listOf(
  kind<string>(
    "a cron expression (for assets, write { all: [assets] } or { any: [assets] })",
    (value) => typeof value === "string",
  ),
).min(1, "needs at least one cron expression. For a DAG that runs only when triggered, leave it out.");

const assetList = listOf(assetOption).min(1, "needs at least one asset.");

const scheduleObject = optionsOf({
  every: duration.refine((ms) => ms >= 1000, "must be 1s or longer.").optional(),
  all: assetList.optional(),
  any: assetList.optional(),
}).refine((given) => Object.values(given).filter(Boolean).length === 1, "needs exactly one of every, all and any.");

function parseDate(what: "startDate" | "endDate", value: string | Date, timezone: string): number {
  if (typeof value === "string")
    return parseMoment(value, { what, timezone, edge: what === "endDate" ? "end" : "start" });
  if (Number.isNaN(value.getTime())) throw new Refusal("invalid", `${what} is an invalid Date.`);
  return value.getTime();
}

function resolve(where: string, options: ScheduleOptions): ResolvedSchedule {
  const { schedule, timezone = "UTC", startDate, endDate } = options;
  const zone = zoneNamed(timezone);
  const startDateMs = startDate === undefined ? undefined : parseDate("startDate", startDate, timezone);
  const endDateMs = endDate === undefined ? undefined : parseDate("endDate", endDate, timezone);
  const except = [...new Set(options.except?.map((date, position) => parseDay(date, `except[${position}]`)))].sort();

  function timed(ticks: Ticks, written: DagDefinition["schedule"]): ResolvedSchedule {
    const timetable = withinDates(exceptOn(ticks, except, zone), startDateMs, endDateMs);
    if (startDateMs !== undefined && endDateMs !== undefined && timetable.next(startDateMs - 1) === undefined) {
      throw new Refusal("invalid", "the schedule has no tick from its startDate to its endDate.");
    }
    return { timezone, startDateMs, endDateMs, except, timetable, schedule: written };
  }

  if (typeof schedule === "string" || Array.isArray(schedule)) {
    const crons = readOptions(where, cronList, [schedule].flat(), ["schedule"]).map((cron) => cron.trim());
    return timed(cronTicks(crons, zone), { type: "cron", crons: [...new Set(crons)] });
  }
  if (schedule !== undefined && (typeof schedule !== "object" || schedule === null)) {
    const forms =
      'a cron expression or a list of them, { every: "5m" }, an asset, { all: [assets] } or { any: [assets] }';
    throw new Refusal("invalid", `schedule must be ${forms}, or left out, but is ${show(schedule)}.`);
  }
  const given = isAsset(schedule) ? { any: [schedule] } : schedule;
  const { every, all, any } = readOptions(where, scheduleObject.optional(), given, ["schedule"]) ?? {};
  if (every !== undefined) {
    return timed(intervalTicks(every, startDateMs ?? 0), {
      type: "interval",
      every: (given as { every: string }).every,
    });
  }
  if (startDate !== undefined || endDate !== undefined) {
    throw new Refusal("invalid", "startDate and endDate need a cron or interval schedule.");
  }
  if (except.length > 0) throw new Refusal("invalid", "except needs a cron or interval schedule.");
  const names = all ?? any;
  if (!names) return { timezone };
  return { timezone, schedule: { type: "assets" }, assets: { mode: all ? "all" : "any", names: [...new Set(names)] } };
}

export function resolveSchedule(where: string, options: ScheduleOptions): ResolvedSchedule {
  try {
    return resolve(where, options);
  } catch (error) {
    throw error instanceof Refusal ? new DefinitionError(where, error.message) : error;
  }
}
