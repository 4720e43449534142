import { expect, test } from "vitest";
import { plantedBugs } from "./planted-bugs.ts";
import { runSimulator } from "./spawn.ts";

test.for(Object.entries(plantedBugs))("the checks catch %s", { timeout: 300_000 }, async ([name, bug]) => {
  const { breaks, workload = "delivery" } = bug;
  const { summary, report } = await runSimulator("--workload", workload, "--count", "1000", "--plant", name);
  const [failure] = summary.failures;
  expect(breaks).toContain(failure?.guarantee);
  expect(report).toContain(`run.ts --workload ${workload} --seed ${failure?.seed} --trace --plant ${name}`);
});
