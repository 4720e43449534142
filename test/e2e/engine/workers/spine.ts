import { createScheduler, dag } from "bide";
import { BusyError, callOutside, run, settings } from "./outside.ts";

const cluster = dag("cluster");
cluster.task("submit", {
  retries: 1,
  retryDelay: "50ms",
  retryPolicy: { on: BusyError, action: "reschedule", delay: "50ms", maxReschedules: 2, reason: "cluster full" },
  onRetry: (context) => callOutside(context, "onRetry"),
  onFailure: (context) => callOutside(context, "onFailure"),
  run,
});

const guarded = dag("guarded");
const guardedCall = guarded.task("call", { circuitBreaker: { maxFailures: 2, window: "1h", resetDelay: "1h" }, run });
guarded.task("next", { after: [guardedCall], run });

const recovering = dag("recovering");
recovering.task("call", { circuitBreaker: { maxFailures: 2, resetDelay: "500ms" }, run });

const plain = ["slow", "other"].map((id) => {
  const each = dag(id);
  each.task("second", { after: [each.task("first", { run })], run });
  return each;
});

const { maxRunners } = settings<{ maxRunners?: number }>();
const scheduler = createScheduler({ dags: [cluster, guarded, recovering, ...plain], maxRunners });
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
