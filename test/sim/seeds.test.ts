import { expect, test } from "vitest";
import { faultKinds } from "./faults.ts";
import { regressionSeeds } from "./regression-seeds.ts";
import { runSimulator } from "./spawn.ts";

test("1,000 seeds keep every promise, and every kind of fault fires", { timeout: 300_000 }, async () => {
  const { summary, report } = await runSimulator("--count", "1000");
  expect(report).toBe("");
  expect(summary.seeds).toBe(1000);
  expect(faultKinds.filter((kind) => !summary.fired[kind])).toEqual([]);
});

test("the seeds that once found a fault pass", { timeout: 120_000 }, async () => {
  const { summary, report } = await runSimulator("--seed", regressionSeeds.join(","));
  expect(report).toBe("");
  expect(summary.seeds).toBe(regressionSeeds.length);
});

test("a seed replays exactly, whatever ran before it", { timeout: 120_000 }, async () => {
  const { report } = await runSimulator("--seed", "7,8,7", "--trace");
  const [first, other, again] = report.split(/^(?=0\.000 \{"dags")/m).map((trace) => trace.trim());
  expect(again).toBe(first);
  expect(other).not.toBe(first);
});
