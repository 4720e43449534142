// `dependsOnPast`: a task waits for the same task in the run with the logical date before.
import type { TaskSpec } from "../../../contract/spec.ts";
import { isRunFinished } from "../../../contract/states.ts";
import { tickRunId } from "../../kernel/names.ts";
import type { Dag } from "../dag.ts";
import { channels } from "../model/channels.ts";
import type { RunHeader } from "../model/header.ts";
import type { Instance, Run } from "../model/run.ts";
import { PENDING } from "../model/status.ts";
import { keys, prefixes } from "../storage/keys.ts";
import { latestTickRun } from "../storage/tick-runs.ts";
import { move } from "../tasks/move.ts";

function neighbour(dag: Dag, header: RunHeader, side: "before" | "after"): Run | undefined {
  const bound = side === "before" ? { end: keys.dated(header), reverse: true } : { startAfter: keys.dated(header) };
  const [entry] = dag.store.list({ prefix: prefixes.dated, ...bound, limit: 1 });
  return entry && dag.runs.find(entry[1]);
}

export function listByDate(dag: Dag, run: Run): void {
  if (!dag.dependsOnPast || run.header.dated) return;
  dag.runs.editHeader(run).dated = true;
  dag.store.put(keys.dated(run.header), run.header.runId);
}

export function unlistByDate(dag: Dag, header: RunHeader): void {
  if (!header.dated) return;
  dag.store.delete(keys.dated(header));
  recheckSuccessor(dag, header);
}

const satisfies = (past: Instance | undefined): boolean =>
  past?.state === "success" || (past?.state === "skipped" && !past.ended?.outage);

/** The id of the earlier run that holds this instance back, if one does. */
export function blockedByPast(dag: Dag, { run, shape }: Instance): string | undefined {
  // The tick before may have run when the code had no `dependsOnPast` yet.
  const tick = latestTickRun(dag, run.header.logicalDate - 1);
  if (tick !== undefined) listByDate(dag, dag.runs.get(tickRunId(tick)));
  const previous = neighbour(dag, run.header, "before");
  if (!previous?.graph.indexOf.has(shape.id)) return undefined;
  return satisfies(previous.find(shape.id, -1)) ? undefined : previous.header.runId;
}

/** Whether pruning this run would let a task start that it holds back, now or in a run that is still to come. */
export function holdsBackSuccessor(dag: Dag, run: Run): boolean {
  const isOwed = ({ id, dependsOnPast }: TaskSpec): boolean =>
    dependsOnPast && run.graph.indexOf.has(id) && !satisfies(run.find(id, -1));
  if (!run.header.dated || !dag.spec?.tasks.some(isOwed)) return false;
  const next = neighbour(dag, run.header, "after");
  return !next || !isRunFinished(next.header.state);
}

export const waitsForPast = ({ wait }: Instance): boolean => wait?.kind === "past";

/** Has the next run look again at what it waits for. */
export function recheckSuccessor(dag: Dag, header: RunHeader): void {
  const next = neighbour(dag, header, "after");
  if (next) lookAgain(dag, next);
}

export function lookAgain(dag: Dag, run: Run): void {
  for (const task of run.tasks.filter(waitsForPast)) {
    move(dag, task, "lookAgain", PENDING);
    dag.commit.toEvaluate.add(task);
  }
}

/** The next run after a number that has a task waiting on the past. */
export function nextPastWaiter({ runs }: Dag, afterSeq: number | undefined): Run | undefined {
  const entry = runs.channels.first(channels.past, afterSeq);
  return entry && runs.get(entry.runId);
}
