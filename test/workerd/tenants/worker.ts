import { z } from "zod";
import { asset, createScheduler, dag } from "../../../src/index.ts";

const sync = dag("sync", {
  params: z.object({ tenant: z.string() }),
  key: ({ params }) => params.tenant,
  maxActiveRunsPerKey: 1,
  priority: 3,
  labels: ({ params }) => ({ tenant: params.tenant }),
});
sync.sleep("nap", { duration: "1d" });

const approval = dag("approval");
const items = approval.task("items", { run: () => [0, 1] });
approval.task("ask", { each: items, run: ({ step }) => step.waitForEvent("verdict", { timeout: "1d" }) });

export const orders = asset("orders");
const readers = ["report", "export"].map((dagId) => {
  const reader = dag(dagId, { schedule: orders });
  reader.task("read", { updates: [asset("unread")], run: ({ assets }) => assets });
  return reader;
});

export const options = { dags: [sync, approval, ...readers] };

const scheduler = createScheduler(options);
export const { DagObject, TaskObject, RunnerObject, BideEntrypoint } = scheduler;
export default scheduler;
