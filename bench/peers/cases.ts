// What is timed, how often, and what it is held against.
import { ITEMS, MIXED_CRITICAL_MS } from "./mixed.ts";
import { taskCount } from "./shapes.ts";
import { layers, type Workload } from "./workloads.ts";

export const MANY_RUNS = 200;

export interface Case {
  workload: Workload;
  /** Runs that are started together. Default: 1. */
  together?: number;
  /** How often that is done in one sample, which is then their median. Default: 1. */
  times?: number;
  /** When the whole section runs. Those that take seconds have fewer. */
  samples: number;
  /** Where tasks wait it is always ms a sample, with the overhead beside it. */
  unit?: "ms a run" | "ms a hop" | "ms a step" | "tasks/s";
  /** Bide must be this many times as fast as Workflows, besides twice as fast as the fastest. */
  timesWorkflows?: number;
  /** Only for an engine that has it. A batch is held against the others' request a run. */
  way?: "batch" | "batchWait" | "front";
}

const single = { workload: "single", times: 30, samples: 5, unit: "ms a run" } satisfies Case;
const many = { workload: "many", together: MANY_RUNS, samples: 5, unit: "tasks/s" } satisfies Case;

const all = {
  single: { ...single, timesWorkflows: 1.3 },
  chain: { workload: "chain", samples: 5, unit: "ms a hop", timesWorkflows: 2 },
  fanout: { workload: "fanout", samples: 5, unit: "tasks/s", timesWorkflows: 8 },
  many: { ...many, timesWorkflows: 5 },
  "many-batch": { ...many, way: "batch" },
  "many-batch-wait": { ...many, way: "batchWait" },
  "single-front": { ...single, samples: 3, way: "front" },
  "many-front": { ...many, samples: 3, way: "front" },
  "1000-steps": { workload: "steps", samples: 3, unit: "ms a step" },
  "single-50ms": { workload: "single-50ms", times: 5, samples: 3 },
  "chain-50ms": { workload: "chain-50ms", samples: 3 },
  "fanout-50ms": { workload: "fanout-50ms", samples: 3 },
  "many-50ms": { workload: "many-50ms", together: MANY_RUNS, samples: 3 },
  "single-1s": { workload: "single-1s", samples: 3 },
  "chain-1s": { workload: "chain-1s", samples: 2 },
  "fanout-1s": { workload: "fanout-1s", samples: 2 },
  "many-1s": { workload: "many-1s", together: MANY_RUNS, samples: 2 },
  // Last, since DBOS polls its queue from then on.
  mixed: { workload: "mixed", samples: 3 },
} satisfies Record<string, Case>;

export type CaseName = keyof typeof all;
export const cases: Record<CaseName, Case> = all;

/** What a run must give: its tasks, steps or items. */
export const totalOf = (workload: Workload): number =>
  workload === "mixed" ? ITEMS : taskCount(layers[workload].levels);

/** The time that an engine would take which itself took none, and could run any number of tasks at once. */
export const criticalPathMs = (workload: Workload): number =>
  workload === "mixed" ? MIXED_CRITICAL_MS : layers[workload].levels.length * layers[workload].waitMs;
