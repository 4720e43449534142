import { createScheduler } from "bide";
import { child, dags, maxRunners, note } from "./split-dags.ts";

const scheduler = createScheduler({
  dags: [...dags, child],
  alerts: [(alert) => note(alert.kind)],
  pools: { api: { slots: 1 } },
  maxRunners,
});
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
