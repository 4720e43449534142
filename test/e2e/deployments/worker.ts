import { createScheduler, dag } from "../../../src/index.ts";

const flow = dag("flow");
flow.task("call", { run: () => 1 });

const routed = dag("routed");
routed.task("call", { queue: "ROUTED", run: () => 1 });

export const dags = [flow, routed];
const scheduler = createScheduler({ dags });
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
