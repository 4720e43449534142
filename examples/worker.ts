import { createScheduler } from "bide";
import { dags, pools } from "./dags/index.ts";

const scheduler = createScheduler({ dags, pools });

export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
