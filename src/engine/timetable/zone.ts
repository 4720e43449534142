import { Refusal } from "../kernel/refusal.ts";

export const DAY_MS = 86_400_000;
/** A zone is assumed not to change its clock and change it back within this time. */
const SAMPLE_MS = 6 * DAY_MS;

export interface ClockChange {
  atMs: number;
  /** Positive when the clock jumps ahead. */
  shiftMs: number;
}

export interface Zone {
  name: string;
  /** Local time minus UTC. */
  offsetAt(ms: number): number;
  /** The changes after `fromMs` and up to `toMs`, in order. */
  changes(fromMs: number, toMs: number): ClockChange[];
}

const utc: Zone = { name: "UTC", offsetAt: () => 0, changes: () => [] };

function createZone(name: string): Zone {
  // The runtime would take these, and read "BST" as Bangladesh and "EST" as a zone with no summer time.
  if (/^(?!utc|gmt)[a-z]{3}$/i.test(name)) {
    throw new Refusal(
      "invalid",
      `"${name}" is an abbreviation, which can mean several time zones. Name a place, such as "Europe/London".`,
    );
  }
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset", weekday: "narrow" });
  } catch {
    throw new Refusal("invalid", `${JSON.stringify(name)} is not an IANA time zone, such as "Europe/Berlin" or "UTC".`);
  }
  const offsetAt = (ms: number): number => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(format.format(ms)) ?? [];
    return (sign === "-" ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  };

  function changes(fromMs: number, toMs: number): ClockChange[] {
    const found: ClockChange[] = [];
    let offsetMs = offsetAt(fromMs);
    for (let sameMs = fromMs; sameMs < toMs;) {
      let probeMs = Math.min(sameMs + SAMPLE_MS, toMs);
      if (offsetAt(probeMs) !== offsetMs) {
        while (probeMs - sameMs > 1) {
          const middleMs = Math.floor((sameMs + probeMs) / 2);
          if (offsetAt(middleMs) === offsetMs) sameMs = middleMs;
          else probeMs = middleMs;
        }
        const shiftMs = offsetAt(probeMs) - offsetMs;
        found.push({ atMs: probeMs, shiftMs });
        offsetMs += shiftMs;
      }
      sameMs = probeMs;
    }
    return found;
  }
  return { name, offsetAt, changes };
}

const zones = new Map([["UTC", utc]]);

/** Throws a Refusal for an unknown name. */
export function zoneNamed(name: string): Zone {
  const zone = zones.get(name) ?? createZone(name);
  zones.set(name, zone);
  return zone;
}
