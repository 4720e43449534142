import { dag, type DagOptions } from "bide";
import { expect, test } from "vitest";
import { down, kit, start } from "../features/support.ts";
import { honestService } from "./support.ts";

const short = (time: Date | string) => new Date(time).toISOString().slice(8, 13);

/** A DAG whose options can be changed by a deploy. `loaded` has intervals such as "01T06-02T06". */
function loader(options: DagOptions, failsOn: string[] = []) {
  const loaded: string[] = [];
  const define = (changes: DagOptions) => {
    const flow = dag("flow", { ...options, ...changes });
    flow.task("load", {
      run: ({ dataInterval: { start: from, end } }) =>
        failsOn.includes(short(end)) ? down() : loaded.push(`${short(from)}-${short(end)}`),
    });
    return flow;
  };
  start([define({})]);
  return { loaded, change: (changes: DagOptions) => kit.deploy({ dags: [define(changes)] }) };
}

const DAILY = { schedule: "0 6 * * *", startDate: "2027-01-01", catchup: true };
const THREE_DAYS = ["31T06-01T06", "01T06-02T06", "02T06-03T06"];

test.for([
  ["2027-01-05T10:00:00Z", "04T06-05T06"],
  ["2027-01-05T06:00:00Z", "04T06-05T06"],
  ["2027-01-05T05:59:59Z", "03T06-04T06"],
])("a run by hand for %s gets the interval %s", async ([logicalDate, interval]) => {
  const { loaded } = loader({ schedule: "0 6 * * *" });
  const { dataInterval, logicalDate: shown } = await (await kit.trigger("flow", { logicalDate })).get();
  expect(loaded).toEqual([interval]);
  expect(`${short(dataInterval.start)}-${short(dataInterval.end)}`).toBe(interval);
  expect(new Date(shown)).toEqual(new Date(logicalDate!));
});

test.for<[string, DagOptions, string[]]>([
  ["later", { schedule: "0 7 * * *" }, ["03T06-04T07", "04T07-05T07"]],
  ["earlier", { schedule: "0 5 * * *" }, ["03T06-04T05", "04T05-05T05"]],
  ["to later today", { schedule: "0 18 * * *" }, ["03T06-03T18", "03T18-04T18"]],
  ["to another zone", { timezone: "Europe/Berlin" }, ["03T06-04T05", "04T05-05T05"]],
  ["to an interval", { schedule: { every: "1d" } }, ["03T06-04T00", "04T00-05T00"]],
])("when the schedule moves %s, the intervals join", async ([, changes, next]) => {
  for (const catchup of [true, false]) {
    const { loaded, change } = loader({ ...DAILY, catchup });
    await kit.advanceTo("2027-01-03T12:00:00Z");
    await change(changes);
    expect(loaded).toEqual(THREE_DAYS);
    await kit.advanceTo("2027-01-05T12:00:00Z");
    expect(loaded).toEqual([...THREE_DAYS, ...next]);
  }
});

test("they join across two changes between ticks, and across a time with no schedule", async () => {
  const { loaded, change } = loader({ schedule: "0 6 * * *" });
  await kit.advanceTo("2027-01-03T12:00:00Z");
  await change({ schedule: undefined });
  await kit.advanceTo("2027-01-05T12:00:00Z");
  await change({});
  await kit.advanceTo("2027-01-06T12:00:00Z");
  expect(loaded).toEqual([...THREE_DAYS, "03T06-06T06"]);
});

async function moved(schedule: string, failsOn: string[] = []) {
  const { loaded, change } = loader(DAILY, failsOn);
  await kit.advanceTo("2027-01-03T12:00:00Z");
  await change({ schedule, startDate: undefined });
  loaded.length = failsOn.length = 0;
  return loaded;
}

test.for(["none", "failed"] as const)(
  "after a move, reprocess %s leaves alone what has succeeded",
  async (reprocess) => {
    const loaded = await moved("0 7 * * *");
    const dates = { from: "2027-01-01", to: "2027-01-03", reprocess };
    const { preview } = await kit.backfill("flow", { ...dates, dryRun: true });
    expect(preview?.map(({ action }) => action)).toEqual(["skip", "skip", "skip"]);
    await kit.backfill("flow", dates);
    expect(loaded).toEqual([]);
  },
);

test.for(["0 7 * * *", "0 * * * *", "0 0 3 * *"])(
  "after a move to %s, it runs the day that failed, once",
  async (to) => {
    const loaded = await moved(to, ["02T06"]);
    await kit.backfill("flow", { from: "2027-01-01T07:00", to: "2027-01-03", reprocess: "failed" });
    expect(loaded.filter((interval) => !interval.endsWith("-31T06"))).toEqual(["01T06-02T06"]);
    const [{ state, total, skipped, succeeded }] = (await kit.backfills("flow")) as any;
    expect([state, skipped + succeeded]).toEqual(["finished", total]);
  },
);

test("a tick that is partly covered runs for the rest", async () => {
  const loaded = await moved("0 7 * * *");
  await kit.backfill("flow", { from: "2026-12-30", to: "2027-01-02" });
  expect(loaded).toEqual(["29T07-30T07", "30T07-31T06"]);
});

test("reprocess all runs each of today's ticks over its whole interval", async () => {
  const { loaded, change } = loader({ schedule: "0 */6 * * *" });
  await kit.advanceTo("2027-01-03T01:00:00Z");
  await change({ schedule: "0 0 * * *" });
  loaded.length = 0;
  await kit.backfill("flow", { from: "2027-01-02", to: "2027-01-03", reprocess: "all" });
  expect(loaded).toEqual(["01T00-02T00", "02T00-03T00"]);
});

test("with catchup, the days that an earlier startDate adds are run", async () => {
  const { loaded, change } = loader(DAILY);
  await kit.advanceTo("2027-01-03T12:00:00Z");
  await change({ startDate: "2026-12-30" });
  expect(loaded).toEqual([...THREE_DAYS, "29T06-30T06", "30T06-31T06"]);
  expect(await kit.backfills("flow")).toMatchObject([{ createdBy: "bide", succeeded: 2 }]);
});

test("also when the old startDate had not come", async () => {
  const { loaded, change } = loader({ ...DAILY, startDate: "2027-02-01" });
  await kit.advanceTo("2027-01-02T12:00:00Z");
  await change({ startDate: "2027-01-01" });
  await kit.advanceTo("2027-01-03T12:00:00Z");
  expect(loaded).toEqual(THREE_DAYS);
});

test("without catchup, the ticks that a later endDate adds in the past are listed as skipped", async () => {
  const { change } = loader({ schedule: "0 6 * * *", endDate: "2027-01-02" });
  await kit.advanceTo("2027-01-05T12:00:00Z");
  await change({ endDate: undefined });
  expect(await kit.skippedTicks("flow")).toMatchObject([{ first: "2027-01-03T06:00:00.000Z", count: 3 }]);
});

test("the runs of a backfill join when the schedule changes while it is paused", async () => {
  const { loaded, change } = loader({ schedule: "0 6 * * *" });
  await kit.pause("flow");
  const { backfillId } = await kit.backfill("flow", { from: "2026-12-10", to: "2026-12-12" });
  await kit.steerBackfill("flow", backfillId!, "pause");
  await change({ schedule: "0 7 * * *" });
  await kit.unpause("flow");
  await kit.steerBackfill("flow", backfillId!, "resume");
  expect(loaded).toEqual(["09T07-10T06", "10T06-10T07", "10T07-11T07", "11T07-12T07"]);
});

test("the days that an earlier startDate adds join the first run of an older schedule", async () => {
  const { loaded, change } = loader(DAILY);
  await kit.advanceTo("2027-01-01T12:00:00Z");
  await change({ schedule: "0 5 * * *", startDate: "2026-12-31" });
  expect(loaded).toEqual(["31T06-01T06", "30T05-31T05", "31T05-31T06"]);
});

test("and so they do if the schedule changes again before they have run", async () => {
  const { loaded, change } = loader(DAILY);
  await kit.advanceTo("2027-01-01T12:00:00Z");
  await kit.pause("flow");
  await change({ startDate: "2026-12-31" });
  await change({ startDate: "2026-12-31", schedule: "0 5 * * *" });
  await kit.unpause("flow");
  expect(loaded.at(-1)?.slice(-5)).toBe("31T06");
  expect(loaded).toContain("30T05-31T05");
});

test("a backfill runs the time after a change of schedule that has no tick left", async () => {
  const { loaded, change } = loader({ ...DAILY, endDate: "2027-01-01" });
  await kit.advanceTo("2027-01-02T12:00:00Z");
  await change({ schedule: "0 7 * * *" });
  await kit.backfill("flow", { from: "2027-01-01", to: "2027-01-01" });
  expect(loaded).toContain("01T06-01T07");
});

test("a run that a backfill gives a longer interval gets new keys", async () => {
  const warehouse = honestService();
  const define = (schedule: string) => {
    const flow = dag("flow", { schedule });
    flow.task("load", { run: (context) => warehouse.call({ ...context, item: short(context.dataInterval.start) }) });
    return flow;
  };
  start([define("0 6,18 * * *")]);
  await kit.advanceTo("2027-01-01T12:00:00Z");
  await kit.deploy({ dags: [define("0 6 * * *")] });
  await kit.backfill("flow", { from: "2027-01-01", to: "2027-01-01", reprocess: "all" });
  expect(warehouse.done).toEqual(["31T18", "31T06"]);
});

test("catchup runs what it still owed when a changed schedule has no tick left", async () => {
  const { loaded, change } = loader({ ...DAILY, endDate: "2027-01-03" });
  await kit.advanceTo("2027-01-01T12:00:00Z");
  await kit.pause("flow");
  await kit.advanceTo("2027-01-05T12:00:00Z");
  await change({ schedule: "0 7 * * *" });
  await kit.unpause("flow");
  expect(loaded).toEqual(["31T06-01T06", "01T06-03T07"]);
});
