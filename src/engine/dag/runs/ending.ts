import type { Job } from "../../../contract/protocol.ts";
import type { RunCallback } from "../../../contract/spec.ts";
import type { RunState } from "../../../contract/states.ts";
import type { InstanceRef } from "../../../contract/views/instance.ts";
import { clip } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import { raise } from "../delivery/alerts.ts";
import { countStates, type Instance, type Run } from "../model/run.ts";
import { summarizeRun } from "../read/runs.ts";
import { cancelInstance, cancelItems } from "../tasks/endings.ts";
import { leaveQueue } from "./admission.ts";
import { openInstances } from "./graph-change.ts";
import { countFailedRuns } from "./pause.ts";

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
  if (tasks.some((task) => isBroken(task) && graph.downstream[task.position]?.length === 0)) return "failed";
  return tasks.some((task) => task.state === "failed" || task.ended?.outage) ? "degraded" : "success";
}

/** What a repair has left for another. */
function describeLeftovers({ tasks }: Run): string | undefined {
  const undone = tasks.filter((task) => task.state === "cancelled");
  if (undone.length > 0) return clip(`Still undone since the run was stopped: ${listNames(undone)}.`);
  const outdated = tasks.filter((task) => task.ended?.outdated && task.state === "success");
  return outdated.length === 0 ? undefined : clip(`Not run again after a repair upstream: ${listNames(outdated)}.`);
}

/** For a run whose tasks have all ended. */
export function completeRun(dag: Dag, run: Run): void {
  dag.runs.editHeader(run).note = describeLeftovers(run);
  endRun(dag, run, outcomeOf(run));
}

/** The first failure that was not an open circuit's doing. */
function findCause(dag: Dag, run: Run): Instance | undefined {
  const isCause = ({ ended }: Instance): boolean => ended?.state === "failed" && !ended.outage;
  for (const task of run.tasks.filter(({ state }) => state === "failed")) {
    const cause = [...run.itemsOf(task), task].find(isCause);
    dag.runs.dropCopies(task);
    if (cause) return cause;
  }
  return undefined;
}

function reportTrouble(dag: Dag, run: Run): void {
  if (dag.settings.alertChannels.length === 0) return;
  const { runId, note, state: end, counts = {} } = run.header;
  const cause = findCause(dag, run);
  // What an open circuit has failed or skipped belongs to that circuit's alert.
  if (!cause && !counts.cancelled && (counts.failed || end === "degraded")) return;
  const why = [
    cause && `Task "${cause.shape.id}": ${cause.tries.error?.message ?? cause.ended?.note}`,
    (counts.cancelled || !cause) && note,
  ];
  const what = `Run "${runId}" of DAG "${dag.id}" ${end === "failed" ? "failed" : "is degraded"}.`;
  raise(dag, end === "failed" ? "run_failed" : "run_degraded", clip([what, ...why].filter(Boolean).join(" ")), runId);
}

function endRun(dag: Dag, run: Run, end: RunState): void {
  const header = dag.runs.editHeader(run);
  dag.runs.setState(run, end);
  header.endedAt = dag.now;
  header.timeoutAt = header.deadlineAt = undefined;
  header.counts = countStates(run.tasks);
  leaveQueue(dag, run);
  dag.backfills.countEnded(header);
  dag.standing.addToTotals(header);
  dag.commit.effects.ended.push(header.runId);

  const name = callbackFor[end];
  if (name && dag.spec?.callbacks.includes(name)) {
    const { params, pinnedParams, seq } = header;
    const job: Job = {
      type: "runCallback",
      name,
      run: summarizeRun(dag, header, run),
      params: params ?? "",
      pinnedParams,
    };
    dag.jobs.add(job, { paramsOf: params === undefined ? seq : undefined });
  }
  if (end === "failed" || end === "degraded") reportTrouble(dag, run);
  countFailedRuns(dag, header);
}

/** Ends an unfinished run from outside, and returns the instances that this cancels. */
export function stopRun(dag: Dag, run: Run, end: "cancelled" | "failed", note: string): InstanceRef[] {
  openInstances(dag, run);
  const stopped = run.tasks.flatMap((task) => {
    if (task.ended) return [];
    const items = cancelItems(dag, task);
    cancelInstance(dag, task);
    return [task.ref, ...items];
  });
  Object.assign(dag.runs.editHeader(run), { note, timedOut: end === "failed" || undefined });
  endRun(dag, run, end);
  return stopped;
}
