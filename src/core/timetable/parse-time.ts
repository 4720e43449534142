import { CronDate } from "croner";
import { z } from "zod";
import { Refusal } from "../refusal.ts";
import { DAY_MS } from "./zone.ts";

// Year first only: 01/02/2027 is January in one country and February in the next.
const DATE = String.raw`(\d{4})[-/.](\d\d?)[-/.](\d\d?)`;
const CLOCK = String.raw`(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?([AP]M))?`;
// In a query string the "+" of an offset arrives as a space.
const OFFSET = String.raw` ?(Z|UTC|GMT)| ?([ +-])(\d\d)(?::?(\d\d))?`;
const SPELLING = new RegExp(`^${DATE}(?:[T ]${CLOCK}(?:${OFFSET})?)?$`);

const isoTime = z.iso.datetime({ local: true, offset: true });
const pad = (digits: string | number = 0): string => String(digits).padStart(2, "0");

function hourOf(hour = "0", half: string | undefined): number {
  if (!half) return Number(hour);
  return Number(hour) > 12 ? NaN : (Number(hour) % 12) + (half === "PM" ? 12 : 0);
}

/**
 * Epoch milliseconds, or a Refusal. A time with no offset is local to `timezone`. A date alone is the first
 * moment of that day, or with `edge` "end" the last.
 */
export function parseTime(text: string, timezone: string, edge: "start" | "end" = "start"): number {
  const [, year, month, day, hour, minute, second, fraction = "", half, utc, sign, offsetHours, offsetMinutes] =
    SPELLING.exec(text.trim().toUpperCase()) ?? [];
  const local = `${year}-${pad(month)}-${pad(day)}T${pad(hourOf(hour, half))}:${pad(minute)}:${pad(second)}`;
  const offset = sign ? `${sign.trim() || "+"}${offsetHours}:${pad(offsetMinutes)}` : utc && "Z";
  const shown = JSON.stringify(text.slice(0, 60));
  if (!isoTime.safeParse(local + (offset ?? "")).success) {
    throw new Refusal(
      "invalid",
      `${shown} is not a date that exists, written year first as "2027-01-31" or "2027-01-31T09:00:00Z".`,
    );
  }
  if (Number(year) < 1970 || Number(year) > 9998) throw new Refusal("invalid", `${shown} is not from 1970 to 9998.`);

  const localMs = (clock: string): number => new CronDate(clock, timezone).getTime();
  if (hour === undefined && edge === "end") {
    return localMs(new Date(Date.parse(`${local}Z`) + DAY_MS).toISOString().slice(0, 19)) - 1;
  }
  return (offset ? Date.parse(local + offset) : localMs(local)) + Number(fraction.padEnd(3, "0").slice(0, 3));
}
