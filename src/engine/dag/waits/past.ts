// `dependsOnPast`: a task waits for the same task in the run with the logical date before.
import type { TaskSpec } from "../../../contract/spec.ts";
import { endStates, isRunFinished } from "../../../contract/states.ts";
import { tickRunId } from "../../kernel/names.ts";
import type { Dag } from "../dag.ts";
import { channels } from "../model/channels.ts";
import type { RunHeader } from "../model/header.ts";
import type { Instance, Run } from "../model/run.ts";
import { PENDING } from "../model/status.ts";
import { countIn } from "../model/tally.ts";
import { keys, prefixes } from "../storage/keys.ts";
import { latestTickRun } from "../storage/tick-runs.ts";
import { move } from "../tasks/move.ts";

function neighbour(dag: Dag, header: RunHeader, side: "before" | "after"): Run | undefined {
  const bound = side === "before" ? { end: keys.dated(header), reverse: true } : { startAfter: keys.dated(header) };
  const [entry] = dag.store.list({ prefix: prefixes.dated, ...bound, limit: 1 });
  return entry && dag.runs.find(entry[1]);
}

export function listByDate(dag: Dag, run: Run, isNeeded = dag.dependsOnPast): void {
  if (!isNeeded || run.header.dated) return;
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
export function blockedByPast(dag: Dag, { run, shape, spec }: Instance): string | undefined {
  if (!spec?.dependsOnPast) return undefined;
  // The tick before may have run when the code had no `dependsOnPast` yet.
  const tick = latestTickRun(dag, run.header.logicalDate - 1);
  const ofTick = tick === undefined ? undefined : dag.runs.get(tickRunId(tick));
  // One that a debounce has replaced stays marked so, and the later run stands for it.
  if (ofTick && !(ofTick.header.isDebounced && isRunFinished(ofTick.header.state))) listByDate(dag, ofTick);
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

const waitsForPast = ({ wait }: Instance): boolean => wait?.kind === "past";

/** The task, or those of its items that a repair has started again, if they wait for the past. */
export function pastWaiters(dag: Dag, task: Instance): Instance[] {
  const { run, items } = task;
  if (!items?.all.states.waiting) return waitsForPast(task) ? [task] : [];
  const pages = dag.runs.channels.pagesOf(run, channels.past).map((number) => run.page(number));
  return pages.flatMap((page) => (page?.parent === task ? page.instances.filter(waitsForPast) : []));
}

/** Whether all that is left of the task waits for the past. */
export function isHeldByPast(dag: Dag, task: Instance): boolean {
  const { items } = task;
  if (task.status.phase !== "mapping" || !items) return waitsForPast(task);
  const left = items.length - countIn(items.all, endStates);
  return items.all.states.waiting === left && pastWaiters(dag, task).length === left;
}

/** Has the next run look again at what it waits for. */
export function recheckSuccessor(dag: Dag, header: RunHeader): void {
  const next = neighbour(dag, header, "after");
  if (next) lookAgain(dag, next);
}

export function lookAgain(dag: Dag, run: Run): void {
  for (const waiter of run.tasks.flatMap((task) => pastWaiters(dag, task))) {
    move(dag, waiter, "lookAgain", PENDING);
    dag.commit.toEvaluate.add(waiter.parent);
  }
}

/** The next run after a number that has a task waiting on the past. */
export function nextPastWaiter({ runs }: Dag, afterSeq: number | undefined): Run | undefined {
  const entry = runs.channels.first(channels.past, afterSeq);
  return entry && runs.get(entry.runId);
}
