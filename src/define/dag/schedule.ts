import type { DagSpec } from "../../contract/spec.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { cronTicks } from "../../engine/timetable/cron.ts";
import { intervalTicks } from "../../engine/timetable/interval.ts";
import { parseMoment } from "../../engine/timetable/moment.ts";
import { type Ticks, withinDates } from "../../engine/timetable/timetable.ts";
import { zoneNamed } from "../../engine/timetable/zone.ts";
import { type Asset, assetOption, isAsset } from "../asset.ts";
import type { DagDefinition } from "../definition.ts";
import { DefinitionError } from "../errors.ts";
import { duration, listOf, optionsOf, readOptions, type Duration } from "../options/kinds.ts";

/** A cron expression or preset, a fixed interval, or the updates of assets. */
export type Schedule = string | { every: Duration } | Asset | { all: readonly Asset[] } | { any: readonly Asset[] };

interface ScheduleOptions {
  schedule?: unknown;
  timezone?: string;
  startDate?: string | Date;
  endDate?: string | Date;
}

type ResolvedSchedule = Pick<DagSpec, "timetable" | "assets"> &
  Pick<DagDefinition, "schedule" | "timezone" | "startDateMs" | "endDateMs">;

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

function resolve(where: string, { schedule, timezone = "UTC", startDate, endDate }: ScheduleOptions): ResolvedSchedule {
  const zone = zoneNamed(timezone);
  const startDateMs = startDate === undefined ? undefined : parseDate("startDate", startDate, timezone);
  const endDateMs = endDate === undefined ? undefined : parseDate("endDate", endDate, timezone);

  function timed(ticks: Ticks, written: DagDefinition["schedule"]): ResolvedSchedule {
    const timetable = withinDates(ticks, startDateMs, endDateMs);
    if (startDateMs !== undefined && endDateMs !== undefined && timetable.next(startDateMs - 1) === undefined) {
      throw new Refusal("invalid", "the schedule has no tick from its startDate to its endDate.");
    }
    return { timezone, startDateMs, endDateMs, timetable, schedule: written };
  }

  if (typeof schedule === "string") return timed(cronTicks(schedule, zone), { type: "cron", cron: schedule.trim() });
  if (schedule !== undefined && (typeof schedule !== "object" || schedule === null || Array.isArray(schedule))) {
    const forms = 'a cron expression, { every: "5m" }, an asset, { all: [assets] } or { any: [assets] }';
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
