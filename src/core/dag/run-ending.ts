import type { RunCallback } from "../spec.ts";
import { isTaskFinished, taskStates, type RunState } from "../states.ts";
import { clip } from "../text.ts";
import { leaveQueue, openInstances } from "./admission.ts";
import { raise } from "./alerts.ts";
import { countBackfillRun } from "./backfill-runs.ts";
import { summarizeRun } from "./describe-run.ts";
import { cancelInstance } from "./endings.ts";
import type { Instance } from "./instance.ts";
import { addJob } from "./jobs.ts";
import { countFailedRuns } from "./pause.ts";
import { countStates, type Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { touchHeader } from "./transition.ts";

const callbackFor: Partial<Record<RunState, RunCallback>> = {
  success: "onSuccess",
  degraded: "onDegraded",
  failed: "onFailure",
};

/** An outage never looks green. */
export function outcomeOf({ tasks, graph }: Run): RunState {
  const isLeaf = ({ task }: Instance): boolean => graph.downstream[task]?.length === 0;
  if (tasks.some((task) => task.state === "cancelled")) return "cancelled";
  if (tasks.some((task) => (task.state === "failed" || task.state === "upstream_failed") && isLeaf(task)))
    return "failed";
  return tasks.some((task) => task.state === "failed" || task.outage) ? "degraded" : "success";
}

function reportFailure(state: DagState, run: Run): void {
  const { runId, note } = run.header;
  const failed = run.instances().filter((instance) => instance.state === "failed" && instance.items === undefined);
  const cause = failed.find((instance) => !instance.outage);
  // What an open circuit has failed belongs to that circuit's alert.
  if (failed.length > 0 && !cause) return;
  const why = cause ? `Task "${cause.shape.id}": ${cause.error?.message ?? cause.note}` : (note ?? "");
  raise(state, "run_failed", clip(`Run "${runId}" of DAG "${state.dagId}" failed. ${why}`), runId);
}

/** The totals are stored with the next send to history, and not for each run. */
function addToTotals({ meta }: DagState, run: Run): void {
  const { state: end, counts } = run.header;
  meta.finishedRuns[end] = (meta.finishedRuns[end] ?? 0) + 1;
  for (const taskState of taskStates) {
    const count = counts?.[taskState];
    if (count) meta.finishedTasks[taskState] = (meta.finishedTasks[taskState] ?? 0) + count;
  }
}

export function endRun(state: DagState, run: Run, end: RunState): void {
  const { header } = run;
  if (header.state === "running") state.runningResident--;
  header.state = end;
  header.endedAt = state.now;
  header.timeoutAt = header.deadlineAt = undefined;
  header.counts = countStates(run.tasks);
  touchHeader(state, run);
  leaveQueue(state, run);
  countBackfillRun(state, run);
  addToTotals(state, run);
  state.statusUnsent = true;
  state.effects.ended.push(header.runId);

  const name = callbackFor[end];
  if (name && state.spec?.callbacks.includes(name)) {
    const job = {
      type: "runCallback",
      name,
      run: summarizeRun(state, header, run),
      params: header.params ?? "",
    } as const;
    addJob(state, job, { paramsOf: header.params === undefined ? header.seq : undefined });
  }
  if (end === "failed") reportFailure(state, run);
  countFailedRuns(state, end);
}

/** Ends an unfinished run from outside, and returns the instances that this cancels. */
export function stopRun(state: DagState, run: Run, end: "cancelled" | "failed", note: string): Instance[] {
  openInstances(state, run);
  const stopped = run.tasks
    .flatMap((task) => [task, ...run.itemsOf(task)])
    .filter((instance) => !isTaskFinished(instance.state));
  for (const instance of stopped) cancelInstance(state, instance);
  run.header.note = note;
  endRun(state, run, end);
  return stopped;
}
