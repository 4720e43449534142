import { describe, expect, test } from "vitest";
import { situations } from "./meaning/situations.ts";
import { meaningRegressionSeeds } from "./regression-seeds.ts";
import { runSimulator } from "./spawn.ts";

describe.for([
  ["repairs", 1_000],
  ["intervals", 400],
  ["steps", 200],
] as const)("the %s workload", { timeout: 300_000 }, ([workload, count]) => {
  test(`${count} seeds give right results, and every situation is judged`, async () => {
    const { summary, report } = await runSimulator("--workload", workload, "--count", `${count}`);
    expect(report).toBe("");
    expect(summary.seeds).toBe(count);
    expect(situations[workload].filter((situation) => !summary.judged[situation])).toEqual([]);
  });

  test("the seeds that once found a fault pass", async () => {
    const seeds = meaningRegressionSeeds[workload];
    const { summary, report } = await runSimulator("--workload", workload, "--seed", seeds.join(","));
    expect(report).toBe("");
    expect(summary.seeds).toBe(seeds.length);
  });

  test("a seed replays exactly, whatever ran before it", async () => {
    const { report } = await runSimulator("--workload", workload, "--seed", "7,8,7", "--trace");
    const [first, other, again] = report.split(/^(?=0\.000 \{"versions")/m).map((trace) => trace.trim());
    expect(again).toBe(first);
    expect(other).not.toBe(first);
  });
});
