import { createTaskWorker } from "bide";
import { dags, note } from "./split-dags.ts";

// The channel's text is not the scheduler's, as when a bundler renames a variable.
const tasks = createTaskWorker({ dags, alerts: [(alert2) => note(alert2.kind)] });
export const { RunnerObject } = tasks;
export default tasks;
