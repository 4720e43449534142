import { createScheduler } from "bide";
import { greet } from "./greet.ts";

const scheduler = createScheduler({ dags: [greet] });

export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
