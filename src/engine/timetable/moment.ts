import { CronDate } from "croner";
import { z } from "zod";
import { Refusal } from "../kernel/refusal.ts";
import { DAY_MS } from "./zone.ts";

const isoDate = z.iso.date();
const isoTime = z.iso.datetime({ local: true, offset: true });

export interface MomentOptions {
  /** Names the value in a Refusal: "startDate". */
  what: string;
  /** The zone of a text that has no offset. */
  timezone: string;
  /** Which end of its day a bare date stands for. Default "start". */
  edge?: "start" | "end";
}

const withIsoDate = (value: string): string =>
  value.trim().replace(/^\d{4}[-/.]\d\d?[-/.]\d\d?/, (date) =>
    date
      .split(/\D/)
      .map((part) => part.padStart(2, "0"))
      .join("-"),
  );

/** A date with no time, as people type it, written as "2027-01-31". */
export function parseDay(value: string, what: string): string {
  const text = withIsoDate(value);
  if (isoDate.safeParse(text).success) return text;
  throw new Refusal(
    "invalid",
    `${what} must be a date that exists, written as "2027-01-31" with no time, but is ${JSON.stringify(value.slice(0, 60))}.`,
  );
}

/** Epoch milliseconds of an ISO 8601 date or time, as people type it. Other orders of day and month are ambiguous. */
export function parseMoment(value: string, { what, timezone, edge }: MomentOptions): number {
  // Croner reads whole seconds only.
  const localMs = (text: string): number =>
    new CronDate(text, timezone).getTime() + new Date(`${text}Z`).getUTCMilliseconds();
  const text = withIsoDate(value)
    .toUpperCase()
    .replace(/^(.{10}) /, "$1T")
    .replace(/(T\d\d:\d\d)(?!:)/, "$1:00")
    .replace(/ ?(?:UTC|GMT|Z)$/, "Z")
    .replace(/(T[\d:.]+) ?([+-]\d\d):?(\d\d)$/, "$1$2:$3");
  if (isoDate.safeParse(text).success) {
    if (edge !== "end") return localMs(`${text}T00:00:00`);
    return localMs(new Date(Date.parse(text) + DAY_MS).toISOString().replace(".000Z", "")) - 1;
  }
  if (isoTime.safeParse(text).success) return /(Z|[+-]\d\d:\d\d)$/.test(text) ? Date.parse(text) : localMs(text);
  throw new Refusal(
    "invalid",
    `${what} must be a date that exists, written as "2027-01-31" or "2027-01-31T09:00:00Z", but is ${JSON.stringify(value.slice(0, 60))}.`,
  );
}
