import { iso, isoOrNull } from "../../engine/kernel/values/text.ts";
import type { GraphTask, RunSummary, RunView } from "../../contract/views/run.ts";
import type { Graph } from "./graph.ts";
import { describeParams } from "./params.ts";
import { noSuchRun, readHeader, readRun } from "./run-storage.ts";
import { countStates, type Run, type RunHeader } from "./run.ts";
import type { DagState } from "./state.ts";
import { runWaitingOn } from "./waiting-on.ts";

/** `run` is needed only while it is unfinished. */
export function summarizeRun(state: DagState, header: RunHeader, run: Run | undefined): RunSummary {
  const logicalDate = iso(header.logicalDate);
  return {
    dagId: state.dagId,
    runId: header.runId,
    state: header.state,
    trigger: header.trigger,
    triggeredBy: header.triggeredBy ?? null,
    logicalDate,
    dataInterval: {
      start: isoOrNull(header.intervalStart) ?? logicalDate,
      end: isoOrNull(header.intervalEnd) ?? logicalDate,
    },
    createdAt: iso(header.createdAt),
    startedAt: isoOrNull(header.startedAt),
    endedAt: isoOrNull(header.endedAt),
    note: header.note ?? null,
    key: header.key ?? null,
    backfillId: header.backfillId ?? null,
    late: header.late ?? false,
    taskCounts:
      header.counts ?? (run?.tasks.length ? countStates(run.tasks) : { pending: run?.graph.tasks.length ?? 0 }),
  };
}

export function describeRun(state: DagState, runId: string): RunView {
  const header = readHeader(state, runId);
  if (!header) throw noSuchRun(state, runId);
  const summary = summarizeRun(state, header, header.counts ? undefined : readRun(state, runId));
  return Object.assign(summary, { params: describeParams(state, header), waitingOn: runWaitingOn(state, header) });
}

export function describeGraph({ tasks }: Pick<Graph, "tasks">): GraphTask[] {
  const idOf = (task: number): string => tasks[task]?.id ?? "";
  return tasks.map(({ id, kind, upstream, triggerRule, each }) => ({
    taskId: id,
    kind,
    upstream: upstream.map(idOf),
    triggerRule,
    each: each === undefined ? null : idOf(each),
  }));
}
