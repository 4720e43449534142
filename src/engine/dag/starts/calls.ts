// The side of a DAG whose runs the tasks of other DAGs start, cancel and wait for.
import type { DagCommands, InputOf } from "../../../contract/commands.ts";
import { isRunFinished } from "../../../contract/states.ts";
import type { CalledBy, DagMessage, RunAnswer } from "../../../contract/steps.ts";
import { tickRunId } from "../../kernel/names.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { plural } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import type { Run } from "../model/run.ts";
import { clear } from "../repairs/requests.ts";
import { runCap } from "../runs/admission.ts";
import { answerOf } from "../runs/answer.ts";
import { stopRun } from "../runs/ending.ts";
import { prefixes, sortableDate } from "../storage/keys.ts";
import { requireSpace } from "./space.ts";
import { startNamedRun } from "./trigger.ts";

const cancelledId = (runId: string): string => `cancelled/${runId}`;

function requireCode({ id, spec }: Dag): void {
  if (!spec) throw new Refusal("not_found", `DAG "${id}" is not in the deployed code. Add it to the scheduler's dags.`);
}

function startChild(dag: Dag, { runId, params, logicalDate, calledBy }: InputOf<DagCommands["callRun"]>): void {
  if (calledBy.waits && calledBy.chain.filter((dagId) => dagId === dag.id).length >= runCap(dag)) {
    const cause = `DAG "${dag.id}" may have ${plural(runCap(dag), "active run")}, and its own would wait for this one for ever.`;
    throw new Refusal("invalid", `${cause} Raise maxActiveRuns, or call it with wait: false.`);
  }
  requireSpace(dag);
  const triggeredBy = `task "${calledBy.taskId}" of DAG "${calledBy.dagId}"`;
  startNamedRun(dag, { runId, params, logicalDateMs: logicalDate }, { trigger: "call", triggeredBy, calledBy });
}

/** A later call repairs what failed. A caller that has started over has a child that succeeded do its work again. */
function callAgain(dag: Dag, run: Run, calledBy: CalledBy): void {
  const { runId, state, calledBy: before } = run.header;
  const isNewRound = calledBy.round !== before?.round;
  // A caller that does not wait has seen no failure, so its second call is only a repeat.
  if (before && (calledBy.id <= before.id || !(calledBy.waits || isNewRound))) return;
  const onlyFailed = !(isNewRound && state === "success");
  clear(dag, { runId, downstream: true, onlyFailed, dryRun: false, actor: `DAG "${calledBy.dagId}"` });
  dag.runs.editHeader(run).calledBy = calledBy;
}

/** Starts the run, unless this call has done so. Gives its answer if it has ended. */
export function callRun(dag: Dag, input: InputOf<DagCommands["callRun"]>): RunAnswer | null {
  const { runId, calledBy } = input;
  requireCode(dag);
  const run = dag.runs.find(runId);
  if (run) callAgain(dag, run, calledBy);
  else if (calledBy.id >= Number(dag.retention.recall(cancelledId(runId)) ?? 0)) startChild(dag, input);
  return run && calledBy.waits && isRunFinished(run.header.state) ? answerOf(dag, run, calledBy) : null;
}

/** It can overtake the call that it cancels. */
export function cancelChild(dag: Dag, { runId, id, note }: Extract<DagMessage, { type: "cancelChild" }>): void {
  const run = dag.runs.find(runId);
  if (!run) return dag.retention.remember(cancelledId(runId), String(id));
  const { calledBy, state } = run.header;
  if (!calledBy || calledBy.id >= id) return;
  dag.runs.editHeader(run).calledBy = { ...calledBy, id, waits: false };
  if (!isRunFinished(state)) stopRun(dag, run, "cancelled", note);
}

/** A tick's run is named after its date, and one that was given a date is listed by it. Any other was made at that time. */
function* runIdsAt({ store, runs, retention }: Dag, logicalDate: number): Generator<string> {
  yield tickRunId(logicalDate);
  const listed = store.list({ prefix: `${prefixes.dated}${sortableDate(logicalDate)}/`, reverse: true, limit: NEVER });
  for (const [, runId] of listed) yield runId;
  for (const { header } of runs.resident()) yield header.runId;
  yield* retention.firstFinishedSince(logicalDate);
}

/** Gives the answer if a run of that date has succeeded. Otherwise the first that does sends it. */
export function watchRun(dag: Dag, { logicalDate, asker }: InputOf<DagCommands["watchRun"]>): RunAnswer | null {
  requireCode(dag);
  for (const runId of runIdsAt(dag, logicalDate)) {
    const header = dag.runs.header(runId);
    if (header?.state === "success" && header.logicalDate === logicalDate)
      return answerOf(dag, dag.runs.get(runId), asker);
  }
  dag.watches.add(logicalDate, asker);
  return null;
}
