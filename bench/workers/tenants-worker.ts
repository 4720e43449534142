import { dag } from "bide";
import { z } from "zod";
import { deploy } from "./deploy.ts";

const params = z.object({ tenant: z.string(), ms: z.int() });

const dags = [false, true].map((hasKey) => {
  const sync = dag(hasKey ? "keyed" : "plain", { params, key: hasKey ? ({ params }) => params.tenant : undefined });
  sync.task("pull", { concurrency: 2, run: ({ params, signal }) => scheduler.wait(params.ms, { signal }) });
  return sync;
});

const deployed = deploy({ dags });

export const { DagObject, TaskObject, RunnerObject } = deployed;
export default deployed;
