import { dag, type DagOptions, type TaskDefaults } from "bide";
import type { TestKitOptions } from "bide/testing";
import { z } from "zod";
import { elapsed, kit, start } from "../features/support.ts";

export const params = z.object({
  tenant: z.string().default("a"),
  priority: z.number().default(0),
  items: z.number().default(1),
});
type Params = z.output<typeof params>;

/** The DAG "flow", keyed by tenant, whose items take 10 s. Gives the runs' ids in the order in which their items started. */
export function startTenants(
  options: Omit<DagOptions<typeof params>, "params" | "defaults"> = {},
  task: TaskDefaults<Params> = {},
  kitOptions: Omit<TestKitOptions, "dags"> = {},
) {
  const world = { starts: [] as string[], times: {} as Record<string, string>, define };
  function define(dagOptions = options, taskOptions = task) {
    const flow = dag("flow", {
      params,
      key: ({ params }) => params.tenant,
      priority: ({ params }) => params.priority,
      ...dagOptions,
    });
    flow.task("call", {
      ...taskOptions,
      each: flow.task("list", { run: ({ params }) => Array.from({ length: params.items }, (_, index) => index) }),
      run: ({ runId, signal }) => {
        world.starts.push(runId);
        world.times[runId] ??= elapsed(kit.now);
        return kit.sleep("10s", signal);
      },
    });
    return flow;
  }
  start([define()], kitOptions);
  return world;
}

/** Starts runs such as "a1 a2 b1", each for the tenant of its first letter. */
export async function triggerAll(runIds: string, more: Partial<Params> = {}) {
  for (const runId of runIds.split(" ")) await kit.trigger("flow", { runId, params: { tenant: runId[0], ...more } });
}
