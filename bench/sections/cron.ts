import { Cron } from "croner";
import { cronIn } from "../../src/engine/timetable/cron-pattern.ts";
import { cronTicks } from "../../src/engine/timetable/cron.ts";
import { DAY_MS, zoneNamed } from "../../src/engine/timetable/zone.ts";
import { formatNumber } from "../support/report.ts";
import type { Section } from "../support/section.ts";
import { median, range } from "../support/timing.ts";

const FROM_MS = Date.UTC(2027, 2, 1);

/** What a backfill or a stretch of skipped ticks must count. Each range has a clock change in Berlin. */
const counts = [
  { expression: "0 6 * * *", timezone: "Europe/Berlin", days: 365 },
  { expression: "0 * * * *", timezone: "Europe/Berlin", days: 30 },
  { expression: "* * * * *", timezone: "UTC", days: 30 },
];

function countOneByOne(cron: Cron, toMs: number): number {
  let count = 0;
  for (let tick = cron.nextRun(new Date(FROM_MS - 1)); tick && tick.getTime() <= toMs; tick = cron.nextRun(tick))
    count++;
  return count;
}

/** The median milliseconds of each, taken in turns. */
function compare(rounds: number, bide: () => number, plain: () => number): string[] {
  if (bide() !== plain()) throw new Error("The two ways gave different counts.");
  const time = (count: () => number): number => {
    const begin = performance.now();
    count();
    return performance.now() - begin;
  };
  const samples = range(rounds).map(() => ({ bide: time(bide), plain: time(plain) }));
  const [bideMs, plainMs] = [median(samples.map((each) => each.bide)), median(samples.map((each) => each.plain))];
  return [formatNumber(bideMs), formatNumber(plainMs), `${formatNumber(plainMs / bideMs)}×`];
}

export const cron: Section = {
  name: "cron",
  about: "counting ticks by arithmetic, against asking croner for each",
  async run({ report, quick }) {
    const rounds = quick ? 1 : 5;
    const rows = counts.map(({ expression, timezone, days }) => {
      const [zone, toMs] = [zoneNamed(timezone), FROM_MS + days * DAY_MS];
      const [ticks, croner] = [cronTicks([expression], zone), cronIn(expression, zone)];
      const times = compare(
        rounds,
        () => ticks.count(FROM_MS, toMs),
        () => countOneByOne(croner, toMs),
      );
      return [`Count \`${expression}\` over ${days} days, ${timezone}`, ...times];
    });
    const toMs = FROM_MS + 30 * DAY_MS;
    const [byOffset, byName] = [cronIn("0 * * * *"), new Cron("0 * * * *", { timezone: "UTC" })];
    const utc = compare(
      rounds,
      () => countOneByOne(byOffset, toMs),
      () => countOneByOne(byName, toMs),
    );
    report.table([
      ["Work", "Bide, ms", "croner alone, ms", "Faster by"],
      ...rows,
      ["Step through 30 days of hours, with UTC as an offset and not a zone", ...utc],
    ]);
  },
};
