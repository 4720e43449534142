import { createScheduler } from "bide";
import { meterScheduler } from "../../../bench/meter/scheduler.ts";
import { shapes } from "../../../bench/peers/shapes.ts";
import { layered } from "../../../bench/workers/layered.ts";

export const scheduler = createScheduler({ dags: Object.entries(shapes).map(([id, levels]) => layered(id, levels)) });

const metered = meterScheduler(scheduler);
export const { DagObject, TaskObject, RunnerObject } = metered;
export default metered;
