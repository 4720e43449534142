import { createScheduler } from "../../../src/index.ts";
import { options } from "./dags.ts";

export const scheduler = createScheduler(options);
export const { DagObject, TaskObject, RunnerObject, BideEntrypoint } = scheduler;
export default scheduler;
