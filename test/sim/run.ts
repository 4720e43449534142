// node test/sim/run.ts [--workload delivery] [--seed 1] [--count 1] [--trace] [--plant NAME] [--max-failures 1]
// Prints each failure with the command that replays it, and as its last line a summary in JSON.
import { setImmediate } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { FaultCounts } from "./faults.ts";
import type { SituationCounts } from "./meaning/situations.ts";
import { plant } from "./planted-bugs.ts";
import type { Violation } from "./stage.ts";

export interface Summary {
  seeds: number;
  runs: number;
  executions: number;
  fired: FaultCounts;
  judged: SituationCounts;
  failures: (Violation & { seed: number })[];
}

const workloads = {
  delivery: async () => (await import("./simulate.ts")).simulate,
  repairs: async () => (await import("./meaning/simulate.ts")).simulateRepairs,
  intervals: async () => (await import("./meaning/simulate.ts")).simulateIntervals,
  steps: async () => (await import("./meaning/simulate.ts")).simulateSteps,
};
export type Workload = keyof typeof workloads;

function addCounts(totals: Record<string, number>, counts: Record<string, number> = {}): void {
  for (const [kind, count] of Object.entries(counts)) totals[kind] = (totals[kind] ?? 0) + count;
}

const { values } = parseArgs({
  options: {
    workload: { type: "string", default: "delivery" },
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
if (!Object.hasOwn(workloads, values.workload)) {
  throw new Error(`No workload is called "${values.workload}". There are: ${Object.keys(workloads).join(", ")}.`);
}
// Only now, so that the engine is loaded with the bug in it.
const simulate = await workloads[values.workload as Workload]();

const summary: Summary = { seeds: 0, runs: 0, executions: 0, fired: {}, judged: {}, failures: [] };
let stopped = false;
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => (stopped = true));

const seeds = values.seed.split(",").flatMap((first) => Array.from({ length: +values.count }, (_, n) => +first + n));
for (const seed of seeds) {
  const { violations, fired, judged, runs, executions } = await simulate(seed, values.trace);
  summary.seeds++;
  summary.runs += runs;
  summary.executions += executions;
  addCounts(summary.fired, fired);
  addCounts(summary.judged, judged);
  const [first] = violations;
  if (first) {
    summary.failures.push({ seed, ...first });
    console.log(`Seed ${seed} broke "${first.guarantee}": ${first.message}`);
    const planted = values.plant ? ` --plant ${values.plant}` : "";
    console.log(`  Replay: node test/sim/run.ts --workload ${values.workload} --seed ${seed} --trace${planted}`);
  }
  // A simulation never leaves the microtask queue, so signals get their turn here.
  await setImmediate();
  if (stopped || summary.failures.length >= +values["max-failures"]) break;
}
console.log(JSON.stringify(summary));
process.exitCode = summary.failures.length > 0 ? 1 : 0;
