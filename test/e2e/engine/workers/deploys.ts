import { createScheduler, dag, type DagOptions, type SchedulerOptions } from "bide";
import { run, settings } from "./outside.ts";

export interface Settings extends Pick<SchedulerOptions, "retention"> {
  /** A chain of tasks. */
  tasks: string[];
  schedule?: Pick<DagOptions, "schedule" | "startDate" | "endDate" | "catchup">;
}

const { tasks, schedule, retention } = settings<Settings>();
const chain = dag("chain", { ...schedule, defaults: { circuitBreaker: { maxFailures: 1 } } });
let after: ReturnType<typeof chain.task>[] = [];
for (const id of tasks) after = [chain.task(id, { after, run })];

const scheduler = createScheduler({ dags: [chain], retention, leaseTimeout: "2s" });
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
