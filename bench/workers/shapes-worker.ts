// Bide as a user deploys it, with default settings.
import { createScheduler } from "bide";
import { shapes } from "../peers/shapes.ts";
import { layered } from "./layered.ts";

const scheduler = createScheduler({ dags: Object.entries(shapes).map(([id, levels]) => layered(id, levels)) });

export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
