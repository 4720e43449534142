import { WorkflowEntrypoint, type WorkflowEvent, type WorkflowStep } from "cloudflare:workers";
import { BUSY_DELAY_MS, countRight, fetchItem, listItems, SLOTS } from "../peers/mixed.ts";
import { walk } from "../peers/shapes.ts";
import { layers, work, type Workload } from "../peers/workloads.ts";

function semaphore(slots: number): <Result>(action: () => Promise<Result>) => Promise<Result> {
  const waiters: (() => void)[] = [];
  let free = slots;
  return async (action) => {
    if (free > 0) free--;
    else await new Promise<void>((resolve) => waiters.push(resolve));
    try {
      return await action();
    } finally {
      const next = waiters.shift();
      if (next) next();
      else free++;
    }
  };
}

// Workflows has no pool and no circuit. The limit is kept in memory, so it is free, and holds only within one run.
// The delay is a step's retry, which holds no slot. Logs go to the console.
async function mixed(runId: string, step: WorkflowStep): Promise<number> {
  const inSlot = semaphore(SLOTS);
  const config = { retries: { limit: 1, delay: BUSY_DELAY_MS, backoff: "constant" as const } };
  const items = await step.do("list", async () => listItems());
  const fetched = await Promise.all(
    items.map((item) => step.do(`item ${item}`, config, () => inSlot(() => fetchItem(runId, item, console.log)))),
  );
  return step.do("total", async () => countRight(fetched));
}

export class Dag extends WorkflowEntrypoint {
  override run({ payload, instanceId }: WorkflowEvent<{ workload: Workload }>, step: WorkflowStep): Promise<number> {
    if (payload.workload === "mixed") return mixed(instanceId, step);
    const { levels, waitMs } = layers[payload.workload];
    return walk(levels, (name) => step.do(name, () => work(waitMs)));
  }
}

export default {
  async fetch(request: Request, env: { DAG: Workflow }): Promise<Response> {
    const id = new URL(request.url).pathname.slice(1);
    if (request.method === "GET") {
      const instance = await env.DAG.get(id);
      using ends = await instance.subscribe({ filter: ["workflow_completed", "workflow_errored"] });
      const { value } = await ends.next();
      return value?.type === "workflow_completed" ? Response.json(value.output) : Response.json(value, { status: 500 });
    }
    await env.DAG.create({ id, params: await request.json() });
    return Response.json({ id });
  },
};
