import { createScheduler } from "bide";
import { options } from "./dags.ts";

// Under a path, where an address that forgets the mount is found out. The screenshots' Worker is at the root.
const scheduler = createScheduler({ ...options, basePath: "/ops/bide" });

export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
