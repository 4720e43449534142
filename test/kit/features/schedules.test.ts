import { type DagOptions, dag, SkipError, type TaskContext } from "bide";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { advanceTo, down, elapsed, kit, runOf, runStates, service, startTask, takes, trigger } from "./support.ts";

function startSchedule(options: DagOptions, answer?: (context: TaskContext) => unknown, now?: string) {
  const worker = service(answer);
  startTask({ timeout: "14m", run: worker.call }, options, now ? { now } : {});
  return worker;
}

const ticks = async () => (await kit.runs("flow")).map(({ logicalDate }) => elapsed(logicalDate)).join(" ");
const skipped = async () => (await kit.skippedTicks("flow")).reduce((sum, { count }) => sum + count, 0);

test("a new DAG without catchup waits for its next tick, and stops at its endDate", async () => {
  const worker = startSchedule({ schedule: "30 * * * *", startDate: "2026-01-01", endDate: "2027-01-01T02:30" });
  await advanceTo("1d");
  expect(worker.times()).toBe("30m 1h30m 2h30m");
});

test("no tick comes before startDate, however far off that is", async () => {
  const worker = startSchedule({ schedule: { every: "90m" }, startDate: "2027-04-11" });
  await advanceTo("100d2h");
  expect(worker.times()).toBe("100d 100d1h30m");
});

test.each([
  ["2027-03-13T12:00:00Z", 23],
  ["2027-11-06T12:00:00Z", 25],
])("from %s in New York, a day's dataInterval is %i hours", async (now, hours) => {
  const worker = startSchedule({ schedule: "@daily", timezone: "America/New_York" }, undefined, now);
  await kit.advance("2d");
  expect(worker.calls.map(({ dataInterval: { start, end } }) => (+end - +start) / 3_600_000)).toEqual([24, hours]);
  expect(worker.calls.map(({ logicalDate }) => logicalDate)).toEqual(worker.calls.map((call) => call.dataInterval.end));
});

describe("an every-minute DAG that is paused for four minutes", () => {
  async function pauseFourMinutes(options: DagOptions) {
    const worker = startSchedule({ schedule: "* * * * *", ...options }, takes("5s"));
    await advanceTo("1m30s");
    await kit.pause("flow");
    await advanceTo("5m30s");
    await kit.unpause("flow");
    await advanceTo("6m30s");
    return worker;
  }

  test("has no backlog without catchup, and the ticks are recorded", async () => {
    expect((await pauseFourMinutes({})).times()).toBe("1m 6m");
    const gaps = await kit.skippedTicks("flow");
    expect(gaps).toMatchObject([{ count: 4, reason: expect.stringMatching(/paused/i) }]);
    expect([gaps[0]?.first, gaps[0]?.last].map(elapsed)).toEqual(["2m", "5m"]);
  });

  test("catches up oldest first, within maxActiveRuns", async () => {
    expect((await pauseFourMinutes({ catchup: true, maxActiveRuns: 2 })).times()).toBe("1m 5m30s 5m30s 5m35s 5m35s 6m");
    expect(await ticks()).toBe("1m 2m 3m 4m 5m 6m");
  });
});

test("catchup makes 16 runs at a time, never all at once", async () => {
  const worker = startSchedule({ schedule: "@hourly", startDate: "2026-12-30", catchup: true }, takes("1m"));
  await advanceTo("30s");
  expect(await kit.runs("flow")).toHaveLength(16);
  await advanceTo("30m");
  expect(new Set(worker.calls.map(({ runId }) => runId)).size).toBe(49);
  expect(worker.calls).toHaveLength(49);
});

test("a pause lets a run under way go on, and keeps a triggered one queued", async () => {
  startSchedule({}, takes("1m"));
  await trigger();
  await kit.pause("flow");
  await trigger();
  await advanceTo("1h");
  expect(await runStates()).toBe("success queued");
});

describe("a 12-minute run every 5 minutes", () => {
  test.each([
    [{ overlap: "allow" }, "5m 10m 15m 20m", "success running running running", 0],
    [{ maxActiveRuns: 2 }, "5m 10m 17m", "success running running queued", 0],
    [{ overlap: "queue" }, "5m 17m", "success running queued queued", 0],
    [{ overlap: "skip" }, "5m 20m", "success running", 2],
    [{ overlap: "cancel" }, "5m 10m 15m 20m", "cancelled cancelled cancelled running", 0],
  ] as const)("with %j starts at %s", async (options, times, states, skippedTicks) => {
    const worker = startSchedule({ schedule: "*/5 * * * *", ...options }, takes("12m"));
    await advanceTo("21m");
    expect([worker.times(), await runStates(), await skipped()]).toEqual([times, states, skippedTicks]);
  });
});

test("with overlap skip, a run that was asked for waits", async () => {
  const worker = startSchedule({ overlap: "skip" }, takes("1m"));
  await trigger();
  await (await trigger()).finish();
  expect(worker.times()).toBe("0s 1m");
});

test("a changed schedule starts no tick again, and a removed one stops", async () => {
  const worker = startSchedule({ schedule: "@hourly", startDate: "2027-01-01T01:00", catchup: true });
  const deploy = (options: DagOptions) => {
    const flow = dag("flow", options);
    flow.task("call", { run: worker.call });
    return kit.deploy({ dags: [flow] });
  };
  await advanceTo("2h10m");
  await deploy({ schedule: "*/30 * * * *", startDate: "2027-01-01T01:00", catchup: true });
  await advanceTo("3h10m");
  await deploy({});
  await advanceTo("1d");
  expect(await ticks()).toBe("1h 2h 2h30m 3h");
});

test("several patterns give one run for a tick that they share, and intervals that join", async () => {
  const worker = startSchedule({ schedule: ["0 */2 * * *", "0 */3 * * *"] });
  await advanceTo("7h");
  expect(worker.calls.map(({ dataInterval }) => elapsed(dataInterval.start.toISOString())).join(" ")).toBe(
    "0s 2h 3h 4h",
  );
  expect(worker.times()).toBe("2h 3h 4h 6h");
});

describe("a daily DAG with dates left out", () => {
  const daily = { schedule: "0 6 * * *" };
  const dayOf = (time: Date | string) => new Date(time).getUTCDate();
  /** Each run's interval, in days of the month. */
  const intervals = async () =>
    (await kit.runs("flow")).map(({ dataInterval: { start, end } }) => `${dayOf(start)}-${dayOf(end)}`).join(" ");
  const january = (...days: number[]) => days.map((day) => `2027-1-${day}`);
  const deploy = (options: DagOptions) => {
    const flow = dag("flow", { ...daily, ...options });
    flow.task("call", { timeout: "14m", run: service(takes("10m")).call });
    return kit.deploy({ dags: [flow] });
  };
  const NINTH = "2027-01-09T00:00:00Z";

  test("covers them with its next run, and skips no tick", async () => {
    startSchedule({ ...daily, except: january(2, 3) });
    await advanceTo("5d");
    expect([await intervals(), await skipped()]).toEqual(["31-1 1-4 4-5", 0]);
  });

  test("catches up without them", async () => {
    startSchedule({ ...daily, except: january(3, 6), startDate: "2027-01-02", catchup: true }, undefined, NINTH);
    await kit.advance("1m");
    expect(await intervals()).toBe("1-2 2-4 4-5 5-7 7-8");
  });

  test("backfills without them", async () => {
    startSchedule({ ...daily, except: january(3, 6) }, undefined, NINTH);
    const { total } = await kit.backfill("flow", { from: "2027-01-02", to: "2027-01-06" });
    await kit.advance("1m");
    expect([total, await intervals()]).toEqual([3, "1-2 2-4 4-5"]);
  });

  describe.each([false, true])(
    "with catchup %s, loses and repeats no time when a deploy at noon on the 3rd",
    (catchup) => {
      test.each([
        ["adds the next date", [], [4], "31-1 1-2 2-3 3-5"],
        ["adds a date that has run", [], [3], "31-1 1-2 2-3 3-4 4-5"],
        ["frees the next date", [3, 4], [3], "31-1 1-2 2-4 4-5"],
        ["frees a date that has gone by", [2, 3], [], "31-1 1-4 4-5"],
      ])("%s", async (_name, before, after, wanted) => {
        startSchedule({ ...daily, catchup, except: january(...before) });
        await advanceTo("2d12h");
        // An earlier deploy has moved the cursor past the last run.
        await deploy({ catchup, except: january(...before, 20) });
        await deploy({ catchup, except: january(...after) });
        await advanceTo("5d");
        expect([await intervals(), await skipped()]).toEqual([wanted, 0]);
      });
    },
  );

  test("has intervals that join through any series of changes to its dates", async () => {
    const change = fc.record({ days: fc.subarray([1, 2, 3, 4, 5, 6, 7, 8]), hours: fc.integer({ min: 1, max: 50 }) });
    await fc.assert(
      fc.asyncProperty(fc.boolean(), fc.array(change, { maxLength: 6 }), async (catchup, changes) => {
        startSchedule({ ...daily, catchup });
        for (const { days, hours } of changes) {
          await kit.advance(`${hours}h`);
          await deploy({ catchup, except: january(...days) });
        }
        await advanceTo("14d");
        const spans = (await kit.runs("flow")).map(({ dataInterval }) => dataInterval);
        expect(spans.slice(1).map(({ start }) => start)).toEqual(spans.slice(0, -1).map(({ end }) => end));
        expect([spans.at(-1)?.end, await skipped()]).toEqual(["2027-01-14T06:00:00.000Z", 0]);
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  test("goes on catching up when a date is added", async () => {
    const options = { startDate: "2027-01-02", catchup: true, maxActiveRuns: 1 };
    startSchedule({ ...daily, ...options }, takes("10m"), NINTH);
    await kit.advance("15m");
    await deploy({ ...options, except: january(4, 20) });
    await kit.advance("2h");
    expect(await intervals()).toBe("1-2 2-3 3-5 5-6 6-7 7-8");
  });

  test("leaves a date that is added out of a backfill under way", async () => {
    startSchedule(daily, takes("10m"), NINTH);
    await kit.backfill("flow", { from: "2027-01-02", to: "2027-01-06", maxActiveRuns: 1 });
    await kit.advance("15m");
    await deploy({ except: january(4) });
    await kit.advance("2h");
    expect(await intervals()).toBe("1-2 2-3 3-5 5-6");
  });
});

describe("dependsOnPast", () => {
  const second = "scheduled__2027-01-01T02:00:00Z";

  test("a task that skipped itself satisfies it", async () => {
    startTask({ dependsOnPast: true, run: () => Promise.reject(new SkipError()) }, { schedule: "@hourly" });
    await advanceTo("3h1m");
    expect(await runStates()).toBe("success success success");
  });

  test.each([
    ["marked a success", () => runOf(second).mark("call", "success"), "success success success success"],
    ["deleted", () => runOf(second).delete(), "success success success"],
  ])("a failure holds every later run until it is %s", async (_name, repair, states) => {
    startTask({ dependsOnPast: true, run: ({ runId }) => runId !== second || down() }, { schedule: "@hourly" });
    await advanceTo("4h1m");
    expect(await runStates()).toBe("success failed running running");
    await repair();
    expect(await runStates()).toBe(states);
  });

  test("the run before is the one before by logical date", async () => {
    startTask({ dependsOnPast: true, run: ({ runId }) => runId !== "march" || down() });
    for (const [runId, month] of Object.entries({ march: 3, january: 1, april: 4 })) {
      await kit.trigger("flow", { runId, logicalDate: `2026-0${month}-01` });
    }
    expect(await runStates()).toBe("failed success running");
  });
});
