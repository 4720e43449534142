import { expect, test } from "vitest";
import { plantedBugs } from "./planted-bugs.ts";
import { runSimulator } from "./spawn.ts";

test.for(Object.entries(plantedBugs))("the checks catch %s", { timeout: 300_000 }, async ([name, { breaks }]) => {
  const { summary, report } = await runSimulator("--count", "1000", "--plant", name);
  expect(breaks).toContain(summary.failures[0]?.guarantee);
  expect(report).toContain(`node test/sim/run.ts --seed ${summary.failures[0]?.seed} --trace --plant ${name}`);
});
