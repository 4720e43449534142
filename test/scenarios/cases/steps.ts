import type { DagRef } from "bide/testing";
import type { Run, Scheduler } from "../scenario.ts";

export const range = (length: number) => Array.from({ length }, (_, index) => index);

export const endOf = async (run: Run) => (await run.finish()).state;

export const endsOf = async (runs: Run[]) => {
  const states = [];
  for (const run of runs) states.push(await endOf(run));
  return states;
};

export async function triggerEach(bide: Scheduler, dag: DagRef, runIds: string[]) {
  const runs = [];
  for (const runId of runIds) runs.push(await bide.trigger(dag, { runId }));
  return runs;
}

/** Starts a run, and gives its state once it has ended. */
export const runToEnd = async (bide: Scheduler, dag: DagRef, params?: unknown) =>
  endOf(await bide.trigger(dag, { params }));

export const waitsOn = async (run: Run, taskId: string) => (await run.task(taskId)).waitingOn?.kind;
