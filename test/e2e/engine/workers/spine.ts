import { createScheduler, dag, type TaskContext } from "bide";
import { z } from "zod";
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

/** It holds a lock until its signal aborts, and needs two calls to give that back. */
const locking = dag("locking", { params: z.object({ limit: z.enum(["timeout", "cancel"]) }) });
async function holdLock(context: TaskContext) {
  try {
    await callOutside(context, "lock");
    await new Promise((_, reject) => (context.signal.aborted ? reject() : (context.signal.onabort = reject)));
  } finally {
    await callOutside(context, "flush");
    await callOutside(context, "unlock");
  }
}
locking.task("timeout", { when: ({ params }) => params.limit === "timeout", timeout: "200ms", run: holdLock });
locking.task("cancel", { when: ({ params }) => params.limit === "cancel", run: holdLock });

const { maxRunners } = settings<{ maxRunners?: number }>();
const scheduler = createScheduler({ dags: [cluster, guarded, recovering, locking, ...plain], maxRunners });
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
