// Pipelines such as people run, with tasks that take time.
import { dag, type DagHandle, type Duration, type SchedulerOptions, type Task } from "../../src/index.ts";

/** A task's code: it waits for a service, computes, and logs a line. */
type Work = (request: Duration, cpu: Duration) => (context: WorkContext) => Promise<void>;

interface WorkContext {
  signal: AbortSignal;
  log: (message: string) => void;
}

export interface Pipeline extends Pick<SchedulerOptions, "pools"> {
  name: string;
  everyMs: number;
  /** How many runs are priced. They must fit into the 30 days for which the first is kept. */
  runs: number;
  define(work: Work): DagHandle;
}

const MINUTE_MS = 60_000;
const numbers = (length: number) => (): number[] => Array.from({ length }, (_, at) => at);

export const pipelines: Pipeline[] = [
  {
    name: "Orders",
    everyMs: MINUTE_MS,
    runs: 200,
    define(work) {
      const flow = dag("orders");
      const run = work("300ms", "5ms");
      let last: Task = flow.task("charge", { circuitBreaker: { maxFailures: 5 }, run });
      for (const step of ["reserve", "invoice", "ship", "notify"]) last = flow.task(step, { after: [last], run });
      return flow;
    },
  },
  {
    name: "Tenant sync",
    everyMs: 60 * MINUTE_MS,
    runs: 24,
    pools: { api: { slots: 20 } },
    define(work) {
      const flow = dag("sync", { schedule: "@hourly" });
      flow.task("pull", { each: flow.task("tenants", { run: numbers(200) }), pool: "api", run: work("2s", "20ms") });
      return flow;
    },
  },
  {
    name: "Warehouse load",
    everyMs: 24 * 60 * MINUTE_MS,
    runs: 28,
    define(work) {
      const flow = dag("warehouse", { schedule: "@daily" });
      const copy = flow.task("copy", { each: flow.task("tables", { run: numbers(40) }), run: work("30s", "500ms") });
      flow.task("transform", { after: [copy], run: work("4m", "10ms") });
      return flow;
    },
  },
];
