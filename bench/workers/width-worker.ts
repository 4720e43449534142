import type { DagOptions, TaskContext } from "bide";
import { grid, mapped, NotYet } from "./dags.ts";
import { deploy } from "./deploy.ts";
import { layered } from "./layered.ts";
import { TASK_COUNTS, WEBHOOK_SECRET, WIDTH_DAGS, WIDTH_LEVELS } from "./settings.ts";
import { shapes } from "../peers/shapes.ts";

const LARGE_OUTPUT = "0123456789".repeat(10_000);

function busyOnce({ rescheduleCount }: TaskContext): number {
  if (rescheduleCount === 0) throw new NotYet("Busy");
  return 1;
}

function chatty({ log }: TaskContext): number {
  for (let line = 0; line < 10; line++) log(`Line ${line}: fetched a page of invoices from the partner`);
  return 1;
}

const variant = (id: string, options?: DagOptions, run?: (context: TaskContext) => unknown) =>
  layered(id, WIDTH_LEVELS, options, run);

const deployed = deploy({
  pools: { shared: { slots: 50 } },
  dags: [
    variant("plain"),
    variant("circuit", { defaults: { circuitBreaker: { maxFailures: 3 } } }),
    variant(
      "reschedule",
      { defaults: { retryPolicy: { on: NotYet, action: "reschedule", delay: "10ms", maxReschedules: 1 } } },
      busyOnce,
    ),
    variant("pool", { defaults: { pool: "shared" } }),
    variant("outputs", {}, () => LARGE_OUTPUT),
    variant("logs", {}, chatty),
    variant("wait", {}, () => scheduler.wait(50)),
    variant("backfill", { schedule: { every: "1h" } }),
    layered("hook", shapes.single, { webhook: { scheme: "standard", secret: () => WEBHOOK_SECRET } }),
    layered("many", shapes.many),
    mapped("map"),
    ...TASK_COUNTS.map((tasks) => grid(`tasks-${tasks}`, tasks)),
    ...Array.from({ length: WIDTH_DAGS }, (_, index) => variant(`dag-${index}`)),
  ],
});

export const { DagObject, TaskObject, RunnerObject } = deployed;
export default deployed;
