import { asset, createScheduler, dag } from "bide";
import { z } from "zod";

const sync = dag("sync", {
  params: z.object({ tenant: z.string() }),
  key: ({ params }) => params.tenant,
  maxActiveRunsPerKey: 2,
  priority: 3,
  labels: ({ params }) => ({ tenant: params.tenant }),
});
sync.task("pull", {
  pool: { name: "crm", key: ({ params }) => params.tenant },
  run: ({ signal }) => new Promise((resolve) => signal.addEventListener("abort", resolve)),
});

const report = dag("report", { schedule: asset("orders") });
report.task("build", { run: () => 1 });

const scheduler = createScheduler({ dags: [sync, report], pools: { crm: { slots: 1 } } });
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
