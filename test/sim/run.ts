// node test/sim/run.ts [--seed 1] [--count 1] [--trace] [--plant NAME] [--max-failures 1]
// Prints each failure with the command that replays it, and as its last line a summary in JSON.
import { setImmediate } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { FaultCounts, FaultKind } from "./faults.ts";
import { plant } from "./planted-bugs.ts";
import type { Violation } from "./world.ts";

export interface Summary {
  seeds: number;
  runs: number;
  executions: number;
  fired: FaultCounts;
  failures: (Violation & { seed: number })[];
}

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    count: { type: "string", default: "1" },
    trace: { type: "boolean", default: false },
    plant: { type: "string" },
    "max-failures": { type: "string", default: "1" },
  },
});

// Most errors are injected, and their stacks would cost a tenth of the time.
if (!values.trace) Error.stackTraceLimit = 0;
if (values.plant) plant(values.plant);
// Only now, so that the engine is loaded with the bug in it.
const { simulate } = await import("./simulate.ts");

const summary: Summary = { seeds: 0, runs: 0, executions: 0, fired: {}, failures: [] };
let stopped = false;
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => (stopped = true));

const seeds = values.seed.split(",").flatMap((first) => Array.from({ length: +values.count }, (_, n) => +first + n));
for (const seed of seeds) {
  const { violations, fired, runs, executions } = await simulate(seed, values.trace);
  summary.seeds++;
  summary.runs += runs;
  summary.executions += executions;
  for (const [kind, count] of Object.entries(fired) as [FaultKind, number][]) {
    summary.fired[kind] = (summary.fired[kind] ?? 0) + count;
  }
  const [first] = violations;
  if (first) {
    summary.failures.push({ seed, ...first });
    console.log(`Seed ${seed} broke "${first.guarantee}": ${first.message}`);
    console.log(
      `  Replay: node test/sim/run.ts --seed ${seed} --trace${values.plant ? ` --plant ${values.plant}` : ""}`,
    );
  }
  // A simulation never leaves the microtask queue, so signals get their turn here.
  await setImmediate();
  if (stopped || summary.failures.length >= +values["max-failures"]) break;
}
console.log(JSON.stringify(summary));
process.exitCode = summary.failures.length > 0 ? 1 : 0;
