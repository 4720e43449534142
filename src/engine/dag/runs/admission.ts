// The door: how runs wait their turn and start. It is the only place where load holds anything back, with mapping.
import { NEVER } from "../../kernel/storage/store.ts";
import type { Dag } from "../dag.ts";
import type { RunHeader } from "../model/header.ts";
import type { Run } from "../model/run.ts";
import { isHeldByPast, listByDate, lookAgain, nextPastWaiter } from "../waits/past.ts";
import { openInstances } from "./graph-change.ts";

export const runCap = ({ spec }: Dag): number =>
  spec && spec.overlap !== "allow" && !spec.hasKey ? 1 : (spec?.maxActiveRuns ?? NEVER);

/** To be asked when a run would start, since a commit that is full then has another follow it. */
export function hasRoom({ runs, lanes, sizes, commit }: Dag, forBackfill: boolean): boolean {
  return runs.load.busyWeight(forBackfill) < sizes.busy && !lanes.hasRunsAside && commit.mayTakeMore();
}

export const isUnderCap = (dag: Dag): boolean => !dag.standing.isPaused && dag.runs.runningCount < runCap(dag);

/** It was made before its DAG had a `key`, or that function threw. */
export const lacksTraits = ({ spec }: Dag, { key, traitsFault }: RunHeader): boolean =>
  spec?.traitsOf !== undefined && (traitsFault !== undefined || (spec.hasKey && key === undefined));

const isInBackfill = (dag: Dag, run: Run): boolean => dag.backfills.ownerOf(run.header) !== undefined;

const isNext = (dag: Dag, run: Run): boolean => !dag.queue.first() && hasRoom(dag, isInBackfill(dag, run));

const isKeyFree = ({ queue }: Dag, { key }: RunHeader): boolean =>
  key === undefined || (queue.hasSlot(key) && queue.waitingWith(key, 1).length === 0 && !queue.firstInFormerList());

export function startTimeout(dag: Dag, run: Run): void {
  const timeoutMs = dag.spec?.timeoutMs;
  if (timeoutMs !== undefined) dag.runs.timers.watch(run, (dag.runs.editHeader(run).timeoutAt = dag.now + timeoutMs));
}

/** Takes a run out of the queue, and counts it against the caps. */
export function makeRunning(dag: Dag, run: Run): void {
  const header = dag.runs.editHeader(run);
  // First, so that the next of its key is seated only if there is a slot left for it.
  dag.queue.occupy(header);
  dag.queue.remove(header);
  dag.runs.setState(run, "running");
}

function startRun(dag: Dag, run: Run): void {
  openInstances(dag, run);
  makeRunning(dag, run);
  run.header.startedAt ??= dag.now;
  startTimeout(dag, run);
  for (const task of run.tasks) dag.commit.toEvaluate.add(task);
}

export function joinQueue(dag: Dag, run: Run, place?: number): void {
  const header = dag.runs.editHeader(run);
  listByDate(dag, run);
  // Live runs go first, unless later runs would only wait for the earlier ones.
  dag.queue.add(header, dag.dependsOnPast ? "date" : isInBackfill(dag, run) ? "backfill" : "live", place);
  if (!dag.dependsOnPast || header.key === undefined || dag.queue.hasSlot(header.key)) return;
  for (const runId of dag.queue.runningWith(header.key, NEVER)) dag.commit.mayBeStuck.add(dag.runs.get(runId));
}

/** Puts a new or reopened run in line. `isPunctual` is for a tick's, which only a cap holds back. */
export function queueRun(dag: Dag, run: Run, isPunctual = false): void {
  const header = dag.runs.editHeader(run);
  dag.runs.setState(run, "queued");
  if (header.startedAt !== undefined && header.endedAt !== undefined)
    header.idleMs = (header.idleMs ?? 0) + dag.now - header.endedAt;
  header.endedAt = header.counts = header.note = header.isDebounced = undefined;
  listByDate(dag, run);
  // It was cancelled and cleared before its time.
  if (header.runAt !== undefined && header.runAt > dag.now) return dag.queue.hold(header, header.runAt);
  const mayStart = isUnderCap(dag) && !lacksTraits(dag, header) && isKeyFree(dag, header);
  if (mayStart && ((isPunctual && runCap(dag) === NEVER) || isNext(dag, run))) startRun(dag, run);
  else joinQueue(dag, run);
}

/** For a run that has ended: lets the next run with its key through. */
export function leaveQueue({ queue }: Dag, { header }: Run): void {
  queue.remove(header);
  queue.vacate(header);
}

function isStuck(dag: Dag, { tasks }: Run): boolean {
  const begun = tasks.filter((task) => task.state !== "pending" && !task.ended);
  return begun.length > 0 && begun.every((task) => isHeldByPast(dag, task));
}

const isLater = (a: RunHeader, b: RunHeader): boolean => (a.logicalDate - b.logicalDate || a.seq - b.seq) > 0;

function stepBack(dag: Dag, run: Run): void {
  lookAgain(dag, run);
  const header = dag.runs.editHeader(run);
  header.timeoutAt = undefined;
  dag.runs.setState(run, "queued");
  dag.queue.vacate(header);
  joinQueue(dag, run);
}

/** A run that only waits for an earlier one gives up its key's slot to that. */
function yieldKeys(dag: Dag): void {
  const { queue, runs, commit } = dag;
  for (const run of commit.mayBeStuck) {
    const { header } = run;
    if (header.state !== "running" || !isStuck(dag, run)) continue;
    queue.noteStuckRun();
    const [waiting] = header.key === undefined || queue.hasSlot(header.key) ? [] : queue.waitingWith(header.key, 1);
    if (waiting !== undefined && isLater(header, runs.get(waiting).header)) stepBack(dag, run);
  }
  commit.mayBeStuck.clear();
}

/** A run that only waits for an earlier one gives up its place under the cap, or the two would wait for each other. */
function yieldToEarlierRun(dag: Dag, earlier: RunHeader): void {
  for (let waiter: Run | undefined; (waiter = nextPastWaiter(dag, waiter?.header.seq));)
    if (isStuck(dag, waiter) && isLater(waiter.header, earlier)) return stepBack(dag, waiter);
}

/** Looks at one run that was queued before a deploy changed the rules of the queue. Returns whether it did. */
export function refileRun(dag: Dag): boolean {
  const runId = dag.queue.nextToRefile();
  if (runId === undefined) return false;
  const run = dag.runs.get(runId);
  if (!dag.queue.refile(run.header)) return true;
  dag.queue.remove(dag.runs.editHeader(run));
  joinQueue(dag, run, run.header.seq);
  return true;
}

/** Moves one run from format 1's list of its key to today's. Returns whether it did. */
export function upgradeKeyList(dag: Dag): boolean {
  const runId = dag.queue.firstInFormerList();
  if (runId === undefined) return false;
  const run = dag.runs.get(runId);
  const header = dag.runs.editHeader(run);
  const place = Number(header.keyEntry?.split("/").at(-1));
  leaveQueue(dag, run);
  if (header.state === "running") dag.queue.occupy(header);
  else joinQueue(dag, run, place);
  return true;
}

/** Starts the next queued run, if it may. Returns whether it did. */
export function startNextRun(dag: Dag): boolean {
  const { queue, runs } = dag;
  if (dag.dependsOnPast) yieldKeys(dag);
  const next = dag.standing.isPaused ? undefined : queue.first();
  if (!next) return false;
  if (dag.dependsOnPast && !isUnderCap(dag) && queue.takeLook()) {
    yieldToEarlierRun(dag, runs.get(next.runId).header);
    if (isUnderCap(dag)) return true;
  }
  if (!isUnderCap(dag) || !hasRoom(dag, next.isBackfill)) return false;
  const run = runs.get(next.runId);
  const { key } = run.header;
  // A teardown takes its key's slot out of turn.
  if (key !== undefined && !queue.hasSlot(key)) queue.reseat(key);
  else if (!lacksTraits(dag, run.header)) startRun(dag, run);
  return true;
}
