import { expect, test } from "vitest";
import { commitSeed } from "./commit-seeds.ts";
import { runSimulator } from "./spawn.ts";

test.for(["delivery", "repairs", "intervals", "steps"])(
  "this commit's own 100 seeds of %s pass",
  { timeout: 120_000 },
  async (workload) => {
    const { summary, report } = await runSimulator("--workload", workload, "--seed", commitSeed(), "--count", "100");
    expect(report).toBe("");
    expect(summary.seeds).toBe(100);
  },
);
