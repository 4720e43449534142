import { createScheduler } from "../../../src/index.ts";
import { options } from "./dags.ts";

const scheduler = createScheduler(options);
export const { DagObject, TaskObject, RunnerObject, BideEntrypoint } = scheduler;
export default scheduler;
