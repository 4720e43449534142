import type { RunCallback } from "../../contract/spec.ts";
import { isTaskFinished, taskStates, type RunState } from "../../contract/states.ts";
import { clip } from "../../engine/kernel/values/text.ts";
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

const isBroken = ({ state }: Instance): boolean => state === "failed" || state === "upstream_failed";
const listNames = (tasks: Instance[]): string => tasks.map(({ name }) => name).join(", ");

/** An outage never looks green, and nor does a run that was stopped and only partly cleared. */
function outcomeOf({ tasks, graph, header }: Run): RunState {
  if (tasks.some((task) => task.state === "cancelled")) {
    return header.timedOut || tasks.some(isBroken) ? "failed" : "cancelled";
  }
  if (tasks.some((task) => isBroken(task) && graph.downstream[task.task]?.length === 0)) return "failed";
  return tasks.some((task) => task.state === "failed" || task.outage) ? "degraded" : "success";
}

/** What a repair has left for another. */
function describeLeftovers({ tasks }: Run): string | undefined {
  const undone = tasks.filter((task) => task.state === "cancelled");
  if (undone.length > 0) return clip(`Still undone since the run was stopped: ${listNames(undone)}.`);
  const outdated = tasks.filter((task) => task.outdated && task.state === "success");
  if (outdated.length === 0) return undefined;
  return clip(`Not run again after a repair upstream: ${listNames(outdated)}.`);
}

/** For a run whose tasks have all ended. */
export function completeRun(state: DagState, run: Run): void {
  run.header.note = describeLeftovers(run);
  endRun(state, run, outcomeOf(run));
}

function reportTrouble(state: DagState, run: Run): void {
  const { runId, note, state: end } = run.header;
  const failed = run.tasks
    .filter((task) => task.state === "failed")
    .flatMap((task) => [...run.itemsOf(task).filter((item) => item.state === "failed"), task]);
  const cause = failed.find((instance) => !instance.outage);
  const wasStopped = run.tasks.some((task) => task.state === "cancelled");
  // What an open circuit has failed or skipped belongs to that circuit's alert.
  if (!cause && !wasStopped && (failed.length > 0 || end === "degraded")) return;
  const why = [
    cause && `Task "${cause.shape.id}": ${cause.error?.message ?? cause.note}`,
    (wasStopped || !cause) && note,
  ];
  const what = `Run "${runId}" of DAG "${state.dagId}" ${end === "failed" ? "failed" : "is degraded"}.`;
  raise(state, end === "failed" ? "run_failed" : "run_degraded", clip([what, ...why].filter(Boolean).join(" ")), runId);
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

function endRun(state: DagState, run: Run, end: RunState): void {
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
      pinnedParams: header.pinnedParams,
    } as const;
    addJob(state, job, { paramsOf: header.params === undefined ? header.seq : undefined });
  }
  if (end === "failed" || end === "degraded") reportTrouble(state, run);
  countFailedRuns(state, header);
}

/** Ends an unfinished run from outside, and returns the instances that this cancels. */
export function stopRun(state: DagState, run: Run, end: "cancelled" | "failed", note: string): Instance[] {
  openInstances(state, run);
  const stopped = run.tasks
    .flatMap((task) => [task, ...run.itemsOf(task)])
    .filter((instance) => !isTaskFinished(instance.state));
  for (const instance of stopped) cancelInstance(state, instance);
  run.header.note = note;
  run.header.timedOut = end === "failed" || undefined;
  endRun(state, run, end);
  return stopped;
}
