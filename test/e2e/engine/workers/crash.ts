import { createScheduler, dag } from "bide";
import { BusyError, run } from "./outside.ts";

const orders = dag("orders");
const reserve = orders.task("reserve", {
  retryPolicy: { on: BusyError, action: "reschedule", delay: "50ms", maxReschedules: 2 },
  run,
});
const charge = orders.task("charge", {
  after: [reserve],
  circuitBreaker: { maxFailures: 3, resetDelay: "200ms", whenOpen: "wait" },
  // A probe that is lost keeps its turn for this long.
  timeout: "20s",
  run,
});
orders.task("notify", { after: [charge], triggerRule: "all_done", run });

const shared = dag("shared");
for (const id of ["crasher", "bystander-1", "bystander-2"]) shared.task(id, { run });

const scheduler = createScheduler({ dags: [orders, shared], leaseTimeout: "2s" });
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
