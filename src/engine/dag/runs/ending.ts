import type { Job } from "../../../contract/protocol.ts";
import type { RunCallback } from "../../../contract/spec.ts";
import type { RunState } from "../../../contract/states.ts";
import type { InstanceRef } from "../../../contract/views/instance.ts";
import { clip } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import { raise } from "../delivery/alerts.ts";
import { isLeaf } from "../model/graph.ts";
import { countStates, type Instance, type Run } from "../model/run.ts";
import { summarizeRun } from "../read/runs.ts";
import { cancelInstance, cancelItems } from "../tasks/endings.ts";
import { mayHaveBegun, setupOf } from "../tasks/teardowns.ts";
import { leaveQueue, makeRunning } from "./admission.ts";
import { answerAskers, describeCause, findCause } from "./answer.ts";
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
  if (tasks.some((task) => isBroken(task) && isLeaf(graph, task.position))) return "failed";
  return tasks.some((task) => task.state === "failed" || task.ended?.outage || task.ended?.degraded)
    ? "degraded"
    : "success";
}

/** What a repair has left for another. */
function describeLeftovers({ tasks }: Run): string | undefined {
  const undone = tasks.filter((task) => task.state === "cancelled");
  if (undone.length > 0) return clip(`Still undone since the run was stopped: ${listNames(undone)}.`);
  const outdated = tasks.filter((task) => task.ended?.outdated && task.state === "success");
  return outdated.length === 0 ? undefined : clip(`Not run again after a repair upstream: ${listNames(outdated)}.`);
}

/** For a run whose tasks have all ended. A teardown that fails after a cancel must not go unnoticed. */
export function completeRun(dag: Dag, run: Run): void {
  const header = dag.runs.editHeader(run);
  if (!header.stopping) header.note = describeLeftovers(run);
  const isLeftOver = run.graph.pairs.some(({ teardown }) => isBroken(run.task(teardown)));
  endRun(dag, run, header.stopping ? (isLeftOver ? "failed" : header.stopping) : outcomeOf(run));
}

function reportTrouble(dag: Dag, run: Run): void {
  if (dag.settings.alertChannels.length === 0) return;
  const { runId, note, state: end, counts = {} } = run.header;
  const cause = findCause(dag, run);
  // What an open circuit has failed or skipped belongs to that circuit's alert.
  if (!cause && !counts.cancelled && (counts.failed || end === "degraded")) return;
  const why = [cause && describeCause(cause), (counts.cancelled || !cause) && note];
  const what = `Run "${runId}" of DAG "${dag.id}" ${end === "failed" ? "failed" : "is degraded"}.`;
  raise(dag, end === "failed" ? "run_failed" : "run_degraded", clip([what, ...why].filter(Boolean).join(" ")), runId);
}

function endRun(dag: Dag, run: Run, end: RunState): void {
  const header = dag.runs.editHeader(run);
  dag.runs.setState(run, end);
  header.endedAt = dag.now;
  header.timeoutAt = header.deadlineAt = header.stopping = undefined;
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
  answerAskers(dag, run);
  if (end === "failed" || end === "degraded") reportTrouble(dag, run);
  countFailedRuns(dag, header);
}

/** Ends an unfinished run from outside, once the teardowns that it owes have run. Returns the instances that this cancels. */
export function stopRun(dag: Dag, run: Run, end: "cancelled" | "failed", note: string): InstanceRef[] {
  if (run.header.stopping) return [];
  openInstances(dag, run);
  const owed: Instance[] = [];
  const stopped = run.tasks.flatMap((task) => {
    const setup = setupOf(task);
    if (!task.ended && setup && mayHaveBegun(setup)) owed.push(task);
    if (task.ended || owed.at(-1) === task) return [];
    const items = cancelItems(dag, task);
    cancelInstance(dag, task);
    return [task.ref, ...items];
  });
  const header = Object.assign(dag.runs.editHeader(run), { note, timedOut: end === "failed" || undefined });
  if (owed.length === 0) {
    endRun(dag, run, end);
    return stopped;
  }
  // No cap, pause or timeout holds back a teardown.
  makeRunning(dag, run);
  Object.assign(header, { stopping: end, timeoutAt: undefined });
  for (const task of owed) dag.commit.toEvaluate.add(task);
  return stopped;
}
