// The door: how runs wait their turn and start. It is the only place where load holds anything back, with mapping.
import { NEVER, sortable } from "../../kernel/storage/store.ts";
import type { Dag } from "../dag.ts";
import type { RunHeader } from "../model/header.ts";
import type { Run } from "../model/run.ts";
import { isHeldByPast, listByDate, lookAgain, nextPastWaiter } from "../waits/past.ts";
import { openInstances } from "./graph-change.ts";

/** The place of a running run that an earlier one with its key is waiting behind. */
const KEPT_IN_FRONT = 0;

export function runCap({ spec }: Dag): number {
  return spec && spec.overlap !== "allow" ? 1 : (spec?.maxActiveRuns ?? NEVER);
}

/** To be asked when a run would start, since a commit that is full then has another follow it. */
export function hasRoom({ runs, lanes, sizes, commit }: Dag, forBackfill: boolean): boolean {
  return runs.load.busyWeight(forBackfill) < sizes.busy && !lanes.hasRunsAside && commit.mayTakeMore();
}

const isUnderCap = (dag: Dag): boolean => !dag.standing.isPaused && dag.runs.runningCount < runCap(dag);

const isInBackfill = (dag: Dag, run: Run): boolean => dag.backfills.ownerOf(run.header) !== undefined;

const isNext = (dag: Dag, run: Run): boolean => !dag.queue.first() && hasRoom(dag, isInBackfill(dag, run));

export function startTimeout(dag: Dag, run: Run): void {
  const timeoutMs = dag.spec?.timeoutMs;
  if (timeoutMs !== undefined) dag.runs.timers.watch(run, (dag.runs.editHeader(run).timeoutAt = dag.now + timeoutMs));
}

function startRun(dag: Dag, run: Run): void {
  const header = dag.runs.editHeader(run);
  openInstances(dag, run);
  dag.runs.setState(run, "running");
  header.startedAt ??= dag.now;
  startTimeout(dag, run);
  for (const task of run.tasks) dag.commit.toEvaluate.add(task);
}

function joinQueue(dag: Dag, run: Run): void {
  // Live runs go first, unless later runs would only wait for the earlier ones.
  dag.queue.add(dag.runs.editHeader(run), dag.dependsOnPast ? "date" : isInBackfill(dag, run) ? "backfill" : "live");
}

/** Returns whether it is the run's turn. Under `dependsOnPast` a reopened run goes before those that would wait for it. */
function joinKeyLine(dag: Dag, { header }: Run, key: string): boolean {
  const { queue, runs } = dag;
  const firstId = queue.firstWithKey(key);
  queue.placeUnderKey(header, key, dag.dependsOnPast ? header.seq : dag.nextId());
  if (firstId === undefined) return true;
  if (queue.firstWithKey(key) === firstId) return false;
  const overtaken = runs.editHeader(runs.get(firstId));
  if (overtaken.state === "running") {
    queue.placeUnderKey(overtaken, key, KEPT_IN_FRONT);
    dag.commit.mayBeStuck.add(runs.get(firstId));
  } else queue.remove(overtaken);
  return overtaken.state !== "running";
}

/** Puts a new or reopened run in line. `isPunctual` is for a tick's, which only a cap holds back. */
export function queueRun(dag: Dag, run: Run, isPunctual = false): void {
  const header = dag.runs.editHeader(run);
  dag.runs.setState(run, "queued");
  if (header.startedAt !== undefined && header.endedAt !== undefined)
    header.idleMs = (header.idleMs ?? 0) + dag.now - header.endedAt;
  header.endedAt = header.counts = header.note = undefined;
  listByDate(dag, run);
  if (header.key !== undefined && !joinKeyLine(dag, run, header.key)) return;
  if (isUnderCap(dag) && ((isPunctual && runCap(dag) === NEVER) || isNext(dag, run))) startRun(dag, run);
  else joinQueue(dag, run);
}

/** For a run that has ended: lets the next run with its key through. */
export function leaveQueue(dag: Dag, { header }: Run): void {
  const { queue, runs } = dag;
  queue.remove(header);
  if (header.key === undefined || header.keyEntry === undefined) return;
  const wasFirst = queue.firstWithKey(header.key) === header.runId;
  queue.removeFromKey(header);
  const next = wasFirst ? queue.firstWithKey(header.key) : undefined;
  if (next !== undefined) joinQueue(dag, runs.get(next));
}

function isStuck(dag: Dag, { tasks }: Run): boolean {
  const begun = tasks.filter((task) => task.state !== "pending" && !task.ended);
  return begun.length > 0 && begun.every((task) => isHeldByPast(dag, task));
}

function stepBack(dag: Dag, run: Run): void {
  lookAgain(dag, run);
  dag.runs.editHeader(run).timeoutAt = undefined;
  dag.runs.setState(run, "queued");
}

/** A run that only waits for an earlier one gives up its key to that. */
function yieldKeys(dag: Dag): void {
  for (const run of dag.commit.mayBeStuck) {
    if (!isStuck(dag, run)) continue;
    dag.queue.noteStuckRun();
    const { key, keyEntry, seq, runId } = run.header;
    if (key === undefined || !keyEntry?.endsWith(sortable(KEPT_IN_FRONT))) continue;
    stepBack(dag, run);
    dag.queue.placeUnderKey(run.header, key, seq);
    joinQueue(dag, dag.runs.get(dag.queue.firstWithKey(key) ?? runId));
  }
  dag.commit.mayBeStuck.clear();
}

/** A run that only waits for an earlier one gives up its place under the cap, or the two would wait for each other. */
function yieldToEarlierRun(dag: Dag, { logicalDate, seq }: RunHeader): void {
  for (let waiter: Run | undefined; (waiter = nextPastWaiter(dag, waiter?.header.seq));) {
    const { header } = waiter;
    if (!isStuck(dag, waiter) || (header.logicalDate - logicalDate || header.seq - seq) < 0) continue;
    stepBack(dag, waiter);
    return joinQueue(dag, waiter);
  }
}

/** Moves one run that was queued before a deploy added `dependsOnPast` to its place by date. Returns whether it did. */
export function requeueByDate(dag: Dag): boolean {
  const runId = dag.dependsOnPast ? dag.queue.firstUndated() : undefined;
  if (runId === undefined) return false;
  const run = dag.runs.get(runId);
  dag.queue.remove(dag.runs.editHeader(run));
  listByDate(dag, run);
  joinQueue(dag, run);
  return true;
}

/** Starts the next queued run, if it may. Returns whether it did. */
export function startNextRun(dag: Dag): boolean {
  const { queue, runs } = dag;
  if (dag.dependsOnPast) yieldKeys(dag);
  const next = dag.standing.isPaused ? undefined : queue.first();
  if (!next) return false;
  if (dag.dependsOnPast && !isUnderCap(dag) && queue.takeLook()) yieldToEarlierRun(dag, runs.get(next.runId).header);
  if (!isUnderCap(dag) || !hasRoom(dag, next.isBackfill)) return false;
  const run = runs.get(next.runId);
  queue.remove(runs.editHeader(run));
  startRun(dag, run);
  return true;
}
