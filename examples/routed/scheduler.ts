import { createScheduler } from "bide";
import { dags } from "./dags.ts";

const scheduler = createScheduler({ dags });

export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
