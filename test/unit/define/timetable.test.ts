import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseMoment } from "../../../src/engine/timetable/moment.ts";
import { zoneNamed } from "../../../src/engine/timetable/zone.ts";
import { dag } from "../../../src/define/dag/dag.ts";
import { summarizeDag } from "../../../src/operations/dags/describe.ts";
import rows from "../../fixtures/schedules.json";

const HOUR = 3_600_000;
const at = Date.parse;
const iso = (ms) => new Date(ms).toISOString().replace(".000Z", "Z");
const timetable = (schedule, options = {}) => dag("d", { schedule, ...options }).definition.spec.timetable;

function ticksAfter(table, after, count) {
  const ticks = [];
  for (let ms = table.next(at(after)); ms !== undefined && ticks.length < count; ms = table.next(ms))
    ticks.push(iso(ms));
  return ticks;
}

function walk(table, fromMs, toMs) {
  const ticks = [];
  for (let ms = table.next(fromMs - 1); ms <= toMs; ms = table.next(ms)) ticks.push(ms);
  return ticks;
}

test.each(rows)("$cron in $timezone after $after", ({ cron, timezone, after, accept, mayRefuse }) => {
  if (mayRefuse)
    expect(() => timetable(cron, { timezone })).toThrow(/^DAG "d": ".*" (is not a cron|names a date that never)/);
  else expect(accept).toContainEqual(ticksAfter(timetable(cron, { timezone }), after, 5));
});

describe("clock changes", () => {
  const newYork = { timezone: "America/New_York" };

  test("a skipped and a repeated local time each fire once", () => {
    expect(ticksAfter(timetable("30 2 * * *", newYork), "2027-03-13T00:00Z", 3)).toEqual([
      "2027-03-13T07:30:00Z",
      "2027-03-14T07:00:00Z",
      "2027-03-15T06:30:00Z",
    ]);
    expect(ticksAfter(timetable("30 1 * * *", newYork), "2027-11-06T00:00Z", 3)).toEqual([
      "2027-11-06T05:30:00Z",
      "2027-11-07T05:30:00Z",
      "2027-11-08T06:30:00Z",
    ]);
  });

  test("a range of hours keeps both hours on the day of the change", () => {
    const table = timetable("0 7-8 * * *", { timezone: "America/Los_Angeles" });
    expect(ticksAfter(table, "2020-03-07T08:00-08:00", 2)).toEqual(["2020-03-08T14:00:00Z", "2020-03-08T15:00:00Z"]);
  });

  test("a day's interval is 23 or 25 hours long", () => {
    const table = timetable("@daily", newYork);
    const hoursBefore = (tick) => (at(tick) - table.previous(at(tick))) / HOUR;
    expect([hoursBefore("2027-03-15T04:00Z"), hoursBefore("2027-11-08T05:00Z")]).toEqual([23, 25]);
  });
});

describe("previous and count agree with next", () => {
  const zones = [
    "America/New_York",
    "Europe/Berlin",
    "Australia/Lord_Howe",
    "America/Santiago",
    "Pacific/Apia",
    "Antarctica/Troll",
    "Africa/Casablanca",
    "America/Havana",
  ];
  const changes = zones.flatMap((timezone) =>
    zoneNamed(timezone)
      .changes(at("2011-01-01"), at("2013-01-01"))
      .map(({ atMs }) => ({ timezone, atMs })),
  );
  const cron = fc
    .tuple(
      fc.constantFrom("0", "30", "15,45", "*/20", "59", "10-12"),
      fc.constantFrom("*", "0", "1", "2", "23", "0-3", "*/2", "1,2", "2,3"),
      fc.constantFrom("* * *", "* * *", "* * 0", "*/2 * *", "L * 6", "* * 0#1"),
    )
    .map((fields) => fields.join(" "));
  const offset = fc.oneof(
    fc.integer({ min: 0, max: 40 * HOUR }),
    fc.integer({ min: 0, max: 12 }).map((quarters) => (quarters * HOUR) / 4),
  );
  const runs = { seed: 1, numRuns: 600 };

  function assertAgreement(table, fromMs, toMs) {
    const ticks = walk(table, fromMs, toMs);
    expect(table.count(fromMs, toMs)).toBe(ticks.length);
    expect(ticks.slice(1).map((ms) => table.previous(ms))).toEqual(ticks.slice(0, -1));
    expect(ticks.map((ms) => table.previous(ms + 1))).toEqual(ticks);
    for (const ms of [fromMs, toMs]) {
      expect(table.previous(ms)).toBeLessThan(ms);
      expect(table.next(table.previous(ms))).toBe(table.next(ms - 1));
    }
  }

  test("around clock changes", async () => {
    await fc.assert(
      fc.property(
        cron,
        fc.constantFrom(...changes),
        offset,
        offset,
        offset,
        (expression, { timezone, atMs }, back, ahead, length) => {
          const fromMs = atMs - back + Math.floor(ahead / 4);
          assertAgreement(timetable(expression, { timezone }), fromMs, fromMs + length);
        },
      ),
      runs,
    );
  });

  test("for several patterns with dates left out, which has each pattern's other ticks once", async () => {
    await fc.assert(
      fc.property(
        fc.array(cron, { minLength: 1, maxLength: 3 }),
        fc.constantFrom(...changes),
        fc.subarray([-24, -2, 0, 24]),
        offset,
        offset,
        (expressions, { timezone, atMs }, hours, back, ahead) => {
          const localDate = new Intl.DateTimeFormat("sv", { timeZone: timezone });
          const except = hours.map((hour) => localDate.format(atMs + hour * HOUR));
          const table = timetable(expressions, { timezone, except });
          const [fromMs, toMs] = [atMs - back, atMs + ahead];
          const all = new Set(expressions.flatMap((one) => walk(timetable(one, { timezone }), fromMs, toMs)));
          const wanted = [...all].filter((ms) => !except.includes(localDate.format(ms))).sort((a, b) => a - b);
          expect(walk(table, fromMs, toMs)).toEqual(wanted);
          assertAgreement(table, fromMs, toMs);
        },
      ),
      { ...runs, numRuns: 200 },
    );
  });

  test("for several patterns over years", () => {
    const options = { timezone: "Europe/Berlin", except: ["2024-02-29", "2024-03-31", "2025-06-13"] };
    const table = timetable(["30 2 L * *", "30 2,9 * * 0", "0 0 13 * 5"], options);
    assertAgreement(table, at("2023-05-17"), at("2026-05-17"));
  });

  test.each(["0 0 29 2 *", "30 2 L * *", "0 9 15W * *", "0 0 13 * 5", "0 2 * * 5#5", "0 1 * feb-mar 0L", "@quarterly"])(
    "%s over ten years",
    (expression) =>
      assertAgreement(timetable(expression, { timezone: "Europe/Berlin" }), at("2023-05-17"), at("2033-05-17")),
  );

  test("for intervals", async () => {
    await fc.assert(
      fc.property(
        fc.integer({ min: 1_000, max: HOUR }),
        fc.integer({ min: -HOUR, max: HOUR }),
        fc.nat(20),
        (everyMs, fromMs, ticks) =>
          assertAgreement(timetable({ every: `${everyMs}ms` }), fromMs, fromMs + ticks * everyMs),
      ),
      { ...runs, numRuns: 100 },
    );
  });

  test("over a range too long to walk", () => {
    const minutes = (at("2127-01-01") - at("2027-01-01")) / 60_000;
    expect(timetable("* * * * *", { timezone: "Europe/Berlin" }).count(at("2027-01-01"), at("2127-01-01") - 1)).toBe(
      minutes,
    );
    const table = timetable(["*/2 * * * *", "*/3 * * * *"], { except: ["2100-01-01"] });
    expect(table.count(at("2027-01-01"), at("2127-01-01") - 1)).toBe(((minutes - 1440) / 6) * 4);
  });
});

describe("startDate and endDate", () => {
  const table = timetable("0 0,12 * * *", {
    timezone: "Europe/Berlin",
    startDate: "2027-02-01",
    endDate: "2027-02-02",
  });

  test("are local, inclusive, and cover the last day whole", () => {
    expect(ticksAfter(table, "2020-01-01", 9)).toEqual([
      "2027-01-31T23:00:00Z",
      "2027-02-01T11:00:00Z",
      "2027-02-01T23:00:00Z",
      "2027-02-02T11:00:00Z",
    ]);
    expect(table.count(0, at("2030-01-01"))).toBe(4);
    expect(iso(table.previous(at("2030-01-01")))).toBe("2027-02-02T11:00:00Z");
  });

  test("leave the first run an interval", () => {
    expect(iso(table.previous(at("2027-01-31T23:00Z")))).toBe("2027-01-31T11:00:00Z");
  });

  test("an interval starts at startDate", () => {
    const every = timetable({ every: "90m" }, { startDate: "2027-02-01T00:07Z" });
    expect(ticksAfter(every, "2027-01-01", 2)).toEqual(["2027-02-01T00:07:00Z", "2027-02-01T01:37:00Z"]);
  });

  test("the signature follows the ticks, not their spelling", () => {
    expect(timetable("0 0 * June Monday-friday").signature).toBe(timetable("0 0 * jun MON-FRI").signature);
    expect(timetable(" @Daily ").signature).toBe(timetable("0  0 * * *").signature);
    expect(timetable("@daily", { timezone: "Asia/Tokyo" }).signature).not.toBe(timetable("@daily").signature);
  });
});

describe("except", () => {
  test("leaves local dates out of an interval, and does not move its other ticks", () => {
    const table = timetable(
      { every: "10h" },
      { timezone: "Asia/Tokyo", startDate: "2027-02-01", except: ["2027/2/2"] },
    );
    expect(ticksAfter(table, "2027-02-01T05:00Z", 2)).toEqual(["2027-02-01T11:00:00Z", "2027-02-02T17:00:00Z"]);
    expect(table.count(0, at("2027-02-02T17:00Z"))).toBe(4);
  });

  test("and a list change the signature by their ticks, not by order or spelling", () => {
    const signature = (schedule, except) => timetable(schedule, { except }).signature;
    expect(signature(["@daily", "0 0 * * *"], [])).toBe("0 0 * * * UTC ..");
    const both = signature(["@daily", "0 6 * * MON"], ["2027-12-25", "2027-01-01"]);
    expect(signature(["0 6 * * monday", "0 0 * * *"], [" 2027.1.1", "2027-12-25", "2027/12/25"])).toBe(both);
    expect(signature(["@daily", "0 6 * * MON"], ["2027-12-25"])).not.toBe(both);
    expect(signature("@daily", ["2027-12-25", "2027-01-01"])).not.toBe(both);
  });
});

test.each([
  [["@quarterly", "0 9 * * 1"], [], "At 00:00, on day 1 of the month, every 3 months; At 09:00, only on Monday"],
  [{ every: "1h" }, ["2027/12/26", "2027-12-25"], "Every 1h; except on 2027-12-25 and 2027-12-26"],
  ["0 9 * * *", ["2027-1-1", "2027-1-2", "2027-1-3"], "At 09:00; except on 3 dates"],
])("%j without %j is put into words", (schedule, except, words) => {
  const facts = { dagId: "d", dag: dag("d", { schedule, except }).definition, recentRuns: [], nowMs: 0 };
  expect(summarizeDag(facts).schedule.description).toBe(words);
});

describe("parseMoment", () => {
  const read = (text) => iso(parseMoment(text, { what: "from", timezone: "Europe/Berlin" }));

  test.each([
    "2027-02-01T09:00:00Z",
    " 2027-02-01t09:00z",
    "2027-2-1 10:00",
    "2027/02/01 09:00 UTC",
    "2027-02-01T04:00:00.000-0500",
  ])("reads %s", (text) => expect(read(text)).toBe("2027-02-01T09:00:00Z"));

  test("keeps a local time's milliseconds", () =>
    expect(read("2027-02-01T10:00:00.123")).toBe("2027-02-01T09:00:00.123Z"));

  test.each(["01/02/2027", "2027-02-30", "2027-02-01T25:00", "tomorrow", ""])("refuses %j", (text) => {
    expect(() => read(text)).toThrow("from must be a date that exists");
  });
});
