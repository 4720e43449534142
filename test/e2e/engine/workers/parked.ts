import { createScheduler, dag } from "bide";
import { run, settings } from "./outside.ts";

export interface Settings {
  hasCircuit: boolean;
  slots: number;
}

const { hasCircuit, slots } = settings<Settings>();
const [guarded, pooled] = [dag("guarded"), dag("pooled")];
guarded.task("call", { circuitBreaker: hasCircuit ? { maxFailures: 1, whenOpen: "wait" } : null, run });
pooled.task("call", { pool: "few", run });

const scheduler = createScheduler({ dags: [guarded, pooled], pools: { few: { slots } } });
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
