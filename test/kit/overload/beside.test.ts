// The benchmark's section "beside" has the same at 100,000 instances and 100,000 runs.
import { expect, test } from "vitest";
import { lateBeside, type Load } from "../../../bench/growth/beside.ts";

const over = (late: object) => Object.entries(late).filter(([, ms]) => ms > 1_000);

test.each<[string, Load, number]>([
  [
    "a run of 20,000 instances",
    { maps: 2, items: 10_000, itemTime: "1ms", tailTime: "10m", start: { runs: 1 } },
    20_001,
  ],
  [
    "a backfill of 20 large runs at a time",
    { maps: 1, items: 2_500, itemTime: "1ms", tailTime: "5m", start: { backfill: 20 } },
    50_020,
  ],
])("nothing is a second late beside %s", async (_name, load, calls) => {
  const { late, heavyCalls } = await lateBeside(load, false);
  expect(heavyCalls).toBe(calls);
  expect(over(late)).toEqual([]);
});

test("beside a backlog of 12,000 runs, only a further run by hand waits", async () => {
  const load: Load = { maps: 0, items: 0, itemTime: "1s", tailTime: "1m", start: { runs: 12_000 } };
  const { late, heavyCalls } = await lateBeside(load);
  expect(heavyCalls).toBeGreaterThan(2_000);
  expect(over(late)).toEqual([["liveRun", Infinity]]);
});
