import { createScheduler, dag } from "bide";

/** The tests share this module with the Worker. What becomes of the objects' writes to D1. */
export const faults: { writes?: "fail" | "hang" } = {};

const flows = ["fail", "hang", "mended", "sound"].map((id) => {
  const flow = dag(id);
  flow.task("call", { circuitBreaker: { maxFailures: 5 }, run: ({ log }) => log("called") });
  return flow;
});

export const options = { dags: flows };
const scheduler = createScheduler(options);

function withFaults(env: any) {
  const db: D1Database = env.BIDE_DB;
  async function batch(statements: D1PreparedStatement[]) {
    if (faults.writes === "fail") throw new Error("D1_ERROR: Network connection lost.");
    if (faults.writes === "hang") await new Promise(() => {});
    return db.batch(statements);
  }
  return { ...env, BIDE_DB: { prepare: (query: string) => db.prepare(query), batch } };
}

export class DagObject extends scheduler.DagObject {
  constructor(ctx: DurableObjectState, env: object) {
    super(ctx, withFaults(env));
  }
}

export class TaskObject extends scheduler.TaskObject {
  constructor(ctx: DurableObjectState, env: object) {
    super(ctx, withFaults(env));
  }
}

export const { RunnerObject } = scheduler;
export default scheduler;
