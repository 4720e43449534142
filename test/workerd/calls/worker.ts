import { createScheduler, dag } from "bide";

/** A version of the Worker, in which each DAG has these tasks and a last one, "go". */
export function version(taskIds: string[], dagIds: string[]) {
  const dags = dagIds.map((dagId) => {
    const made = dag(dagId, dagId.startsWith("scheduled") ? { schedule: "@yearly" } : {});
    // Only the busy DAG has code to run, so that no consumer's call comes between those of the other tests.
    for (const id of taskIds) {
      if (dagId === "busy") made.task(id, { run: () => id });
      else made.waitForEvent(id, { timeout: "1h" });
    }
    made.waitForEvent("go", { timeout: "1h" });
    return made;
  });
  return createScheduler({ dags, maxRunners: 0 });
}

const first = version([], ["plain"]);

/** The tests share this module with the Worker. */
export const platform = {
  deployed: first,
  /** The name of each DagObject that has started. */
  starts: [] as (string | undefined)[],
};

/** As on Cloudflare, an object keeps the code that was deployed when it started. */
export class DagObject extends first.DagObject {
  constructor(ctx: DurableObjectState, env: object) {
    super(ctx, env);
    platform.starts.push(ctx.id.name);
    return new platform.deployed.DagObject(ctx, env);
  }
}

export const { TaskObject, RunnerObject } = first;

export default { queue: (batch: MessageBatch, env: object) => platform.deployed.queue(batch, env) };
