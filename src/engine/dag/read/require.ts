// Finding what a caller names, or telling them that it is not there.
import { Refusal } from "../../kernel/refusal.ts";
import type { Dag } from "../dag.ts";
import type { Instance, Run } from "../model/run.ts";

export const noSuchRun = (dag: Dag, runId: string): Refusal =>
  new Refusal("not_found", `DAG "${dag.id}" has no run "${runId}".`);

export function requireRun(dag: Dag, runId: string): Run {
  const run = dag.runs.find(runId);
  if (!run) throw noSuchRun(dag, runId);
  return run;
}

export function requireTask(run: Run, taskId: string): Instance {
  const position = run.graph.indexOf.get(taskId);
  if (position === undefined) throw new Refusal("not_found", `Run "${run.header.runId}" has no task "${taskId}".`);
  return run.taskOrStandIn(position);
}

export function requireInstance(run: Run, taskId: string, mapIndex: number): Instance {
  const task = requireTask(run, taskId);
  const instance = mapIndex < 0 ? task : run.find(taskId, mapIndex);
  if (instance) return instance;
  throw new Refusal(
    "not_found",
    `Task "${taskId}" has no item ${mapIndex} in this run. It has ${task.items?.length ?? 0}.`,
  );
}
