// Bide's side of the peers' workloads, as a user deploys it, with default settings.
import { createScheduler, dag } from "bide";
import { BUSY_DELAY_MS, BusyError, countRight, fetchItem, listItems, SLOTS } from "../peers/mixed.ts";
import { walk } from "../peers/shapes.ts";
import { layers, work } from "../peers/workloads.ts";
import { layered } from "./layered.ts";

const { steps: stepLayers, ...taskLayers } = layers;
const graphs = Object.entries(taskLayers).map(([id, { levels, waitMs }]) =>
  layered(id, levels, {}, () => work(waitMs)),
);

const steps = dag("steps");
steps.task("total", { run: ({ step }) => walk(stepLayers.levels, (name) => step(name, () => work(0))) });

const mixed = dag("mixed");
const fetched = mixed.task("fetched", {
  each: mixed.task("list", { run: listItems }),
  pool: "partner",
  circuitBreaker: { maxFailures: 5, resetDelay: "1m" },
  retryPolicy: { on: BusyError, action: "reschedule", delay: `${BUSY_DELAY_MS}ms`, maxReschedules: 1 },
  run: ({ runId, item, log }) => fetchItem(runId, item, log),
});
mixed.task("total", { after: [fetched], run: ({ inputs }) => countRight(inputs.fetched) });

const scheduler = createScheduler({ dags: [...graphs, steps, mixed], pools: { partner: { slots: SLOTS } } });

export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
