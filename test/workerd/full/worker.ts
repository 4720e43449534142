import { type Alert, createScheduler, dag } from "bide";

/** The tests share this module with the Worker. */
export const alerts: Alert[] = [];

/** A megabyte of real storage counts as two gigabytes. */
const SCALE = 2_000;

const flow = dag("flow");
flow.task("call", { run: () => 1 });

const scheduler = createScheduler({ dags: [flow], alerts: [(alert) => void alerts.push(alert)] });

export class DagObject extends scheduler.DagObject {
  constructor(ctx: DurableObjectState, env: object) {
    const { sql } = ctx.storage;
    const get = () => Reflect.get(Object.getPrototypeOf(sql), "databaseSize", sql) * SCALE;
    Object.defineProperty(sql, "databaseSize", { get });
    super(ctx, env);
  }
}

export const { TaskObject, RunnerObject } = scheduler;
export default scheduler;
