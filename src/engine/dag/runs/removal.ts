// Deleting a run, by hand or when its retention has passed.
import type { DagCommands, InputOf } from "../../../contract/commands.ts";
import type { DeleteRunRecord } from "../../../contract/history.ts";
import { isRunFinished } from "../../../contract/states.ts";
import { TICK_PREFIX } from "../../kernel/names.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { iso } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import type { Run } from "../model/run.ts";
import { requireRun } from "../read/require.ts";
import { eraseSteps } from "../steps/forget.ts";
import { deleteRows } from "../storage/journal.ts";
import { keys } from "../storage/keys.ts";
import { holdsBackSuccessor, unlistByDate } from "../waits/past.ts";
import { eraseItems } from "./graph-change.ts";

/** The removal of a run that ended this lately is sent to history twice. */
const RECENT_MS = 86_400_000;

/** What is remembered of a deleted run, in case its id is used again. */
export interface DeletedRun {
  sent: string;
  logicalDate: number;
  keyRound?: number;
}

export const deletedId = (runId: string): string => `deleted/${runId}`;

function removeRun(dag: Dag, run: Run): void {
  const { header } = run;
  const { store } = dag;
  const { seq, runId, logicalDate } = header;
  if (header.hasSteps) eraseSteps(dag, run);
  for (const task of run.tasks) {
    eraseItems(dag, task);
    dag.values.deleteOutput(task);
  }
  for (const page of run.taskPages) dag.runs.erasePage(page);
  for (const taskId of Object.keys(header.eventSenders ?? {})) store.delete(keys.event(seq, taskId));
  if (header.hasItemKeys) deleteRows(store, keys.itemKeys(seq));
  dag.params.delete(header);
  dag.graphs.release(run.graph);
  dag.runs.erase(run);
  unlistByDate(dag, header);
  if (runId.startsWith(TICK_PREFIX)) dag.ticks.noteRemoved(logicalDate, header.intervalStart ?? logicalDate);
  const record: DeleteRunRecord = { kind: "deleteRun", dagId: dag.id, runSeq: seq, logicalDate: iso(logicalDate) };
  dag.outbox.add(record);
  if (dag.now - (header.endedAt ?? 0) < RECENT_MS) dag.retention.removeAgainLater(record);
}

export function deleteRun(dag: Dag, { runId, actor }: InputOf<DagCommands["deleteRun"]>): void {
  const run = requireRun(dag, runId);
  const { state, logicalDate, keyRound } = run.header;
  if (!isRunFinished(state))
    throw new Refusal("conflict", `Run "${runId}" is ${state}. Cancel it before you delete it.`);
  dag.audit(actor, "run.delete", "Deleted", runId);
  dag.standing.noteDeletedRun();
  const deleted: DeletedRun = { sent: dag.params.digestOf(run.header), logicalDate, keyRound };
  dag.retention.remember(deletedId(runId), JSON.stringify(deleted));
  removeRun(dag, run);
}

export function prune(dag: Dag): void {
  dag.retention.prune((runId, before) => {
    const run = dag.runs.find(runId);
    // A run that was cleared since is on a later list, or will be.
    if (!run || !isRunFinished(run.header.state) || (run.header.endedAt ?? 0) > before) return run?.weight ?? 1;
    if (holdsBackSuccessor(dag, run)) dag.retention.listFinished([runId]);
    else removeRun(dag, run);
    return run.tasks.reduce((weight, task) => weight + task.storedItems, run.weight);
  });
}
