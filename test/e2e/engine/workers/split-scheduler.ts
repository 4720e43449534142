import { createScheduler } from "bide";
import { dags, maxRunners, note } from "./split-dags.ts";

const scheduler = createScheduler({
  dags,
  alerts: [(alert) => note(alert.kind)],
  pools: { api: { slots: 1 } },
  maxRunners,
});
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
