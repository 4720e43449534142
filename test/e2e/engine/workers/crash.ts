import { createScheduler, dag } from "bide";
import { z } from "zod";
import { BusyError, callOutside, run } from "./outside.ts";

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

const index = dag("index", { params: z.object({ of: z.string() }) });
index.task("build", { run: (context) => callOutside({ ...context, runId: context.params.of }, "child") });

const sync = dag("sync");
const create = sync.task("create", { run: (context) => callOutside(context, "setup") });
const pull = sync.task("pull", {
  after: [create],
  async run(context) {
    const { step, state, runId } = context;
    const pages: string[] = [];
    const fetchPage = (name: string) => step(name, async () => (await callOutside(context, name), crypto.randomUUID()));
    pages.push(await fetchPage("first"));
    await step.sleep("nap", "50ms");
    pages.push(...(await Promise.all([fetchPage("left"), fetchPage("right")])));
    state.set(runId, ((await state.get<number>(runId)) ?? 0) + 1);
    await step.call("index", index, { params: { of: runId } });
    await step("last", () => callOutside(context, `last ${pages.join()}`));
    return pages.join();
  },
});
sync.task("drop", { after: [pull], teardownOf: create, run: (context) => callOutside(context, "teardown") });

const scheduler = createScheduler({ dags: [orders, shared, sync, index], leaseTimeout: "2s" });
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
