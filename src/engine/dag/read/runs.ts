import type { CalledBy } from "../../../contract/steps.ts";
import type { RunSummary, RunView } from "../../../contract/views/run.ts";
import { iso, isoOrNull } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import type { RunHeader } from "../model/header.ts";
import { countStates, type Run } from "../model/run.ts";
import { noSuchRun } from "./require.ts";
import { runWaitingOn } from "./waiting-on.ts";

/** `run` is needed only while it is unfinished. */
export function summarizeRun(dag: Dag, header: RunHeader, run: Run | undefined): RunSummary {
  const logicalDate = iso(header.logicalDate);
  return {
    dagId: dag.id,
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
    idleMs: header.idleMs ?? 0,
    note: header.note ?? null,
    key: header.key || null,
    priority: header.priority ?? 0,
    labels: { ...header.labels },
    runAt: isoOrNull(header.runAt),
    backfillId: header.backfillId ?? null,
    late: header.late ?? false,
    taskCounts:
      header.counts ?? (run?.tasks.length ? countStates(run.tasks) : { pending: run?.graph.tasks.length ?? 0 }),
  };
}

const describeCaller = ({ dagId, runId, taskId, mapIndex, step }: CalledBy): RunView["calledBy"] => ({
  dagId,
  runId,
  taskId,
  mapIndex,
  step,
});

export function describeRun(dag: Dag, runId: string): RunView {
  const header = dag.runs.header(runId);
  if (!header) throw noSuchRun(dag, runId);
  const summary = summarizeRun(dag, header, header.counts ? undefined : dag.runs.find(runId));
  const calledBy = header.calledBy ? describeCaller(header.calledBy) : null;
  return Object.assign(summary, {
    params: dag.params.describe(header),
    waitingOn: runWaitingOn(dag, header),
    calledBy,
  });
}
