// How runs wait their turn and start.
import { isTaskFinished } from "../../contract/states.ts";
import { NEVER, sortable } from "../../engine/kernel/store.ts";
import { addEventKeys } from "./adopt.ts";
import { isInBackfill } from "./backfill-runs.ts";
import { currentGraph } from "./graph.ts";
import { Instance } from "./instance.ts";
import { channels, keys, prefixes, sortableDate } from "./keys.ts";
import { listByDate, waitsForPast } from "./past.ts";
import { addWeight, hasRoom, wakeRun, wakeRunById } from "./residency.ts";
import { requireRun } from "./run-storage.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { move, runsOn, touchHeader, watchTimer } from "./transition.ts";

export const SCAN_LIMIT = 1_000;
/** The place of a running run that an earlier one with its key is waiting behind. */
const KEPT_IN_FRONT = 0;
const DATED_ENTRY_PARTS = 4;

export function runCap({ spec }: DagState): number {
  return spec && spec.overlap !== "allow" ? 1 : (spec?.maxActiveRuns ?? NEVER);
}

const canStart = (state: DagState): boolean =>
  !state.meta.paused && state.runningCount < runCap(state) && hasRoom(state);

/** Gives a run its instances, from the graph of today's code. */
export function openInstances(state: DagState, run: Run): void {
  if (run.tasks.length > 0) return;
  if (state.spec) run.graph = currentGraph(state);
  run.header.graphId = run.graph.id;
  // A deploy may have added `dependsOnPast` while it was queued.
  listByDate(state, run.header);
  run.tasks = run.graph.tasks.map((_, task) => new Instance(run, task, -1));
  run.unfinished = run.tasks.length;
  addWeight(state, run, run.tasks.length);
  for (const page of run.pages()) {
    run.unsavedPages.add(page);
    run.unsentPages.add(page);
  }
  addEventKeys(state, run);
}

function startRun(state: DagState, run: Run): void {
  const { header } = run;
  const timeoutMs = state.spec?.timeoutMs;
  openInstances(state, run);
  header.state = "running";
  header.startedAt ??= state.now;
  if (timeoutMs !== undefined) watchTimer(state, run, (header.timeoutAt = state.now + timeoutMs));
  state.runningResident++;
  touchHeader(state, run);
  for (const task of run.tasks) state.toEvaluate.add(task);
}

function joinQueue(state: DagState, run: Run): void {
  const { header } = run;
  // Live runs go first, unless later runs would only wait for the earlier ones.
  const order = state.dependsOnPast ? `0/${sortableDate(header.logicalDate)}` : isInBackfill(state, header) ? "1" : "0";
  header.queueEntry = `${prefixes.queued}${order}/${sortable(state.dependsOnPast ? header.seq : state.nextId())}`;
  state.store.put(header.queueEntry, header.runId);
  state.mayHaveQueued = state.pastChanged = true;
  touchHeader(state, run);
}

function firstWithKey(state: DagState, key: string): string | undefined {
  return state.store.list({ prefix: keys.orderingKey(key), limit: 1 })[0]?.[1];
}

function placeInKeyLine(state: DagState, run: Run, key: string, place: number): void {
  const { header } = run;
  if (header.keyEntry !== undefined) state.store.delete(header.keyEntry);
  header.keyEntry = keys.orderingKey(key) + sortable(place);
  state.store.put(header.keyEntry, header.runId);
  touchHeader(state, run);
}

/** Returns whether it is the run's turn. Under `dependsOnPast` a reopened run goes before those that would wait for it. */
function joinKeyLine(state: DagState, run: Run, key: string): boolean {
  const firstId = firstWithKey(state, key);
  placeInKeyLine(state, run, key, state.dependsOnPast ? run.header.seq : state.nextId());
  if (firstId === undefined) return true;
  if (firstWithKey(state, key) === firstId) return false;
  const overtaken = wakeRunById(state, firstId);
  if (overtaken.header.state === "running") {
    placeInKeyLine(state, overtaken, key, KEPT_IN_FRONT);
    return false;
  }
  dropQueueEntry(state, overtaken);
  touchHeader(state, overtaken);
  return true;
}

/** Puts a new or reopened run in line. */
export function queueRun(state: DagState, run: Run): void {
  const { header } = run;
  header.state = "queued";
  header.endedAt = header.counts = header.note = undefined;
  listByDate(state, header);
  touchHeader(state, run);
  if (header.key !== undefined && !joinKeyLine(state, run, header.key)) return;
  if (!state.mayHaveQueued && canStart(state)) startRun(state, run);
  else joinQueue(state, run);
}

function dropQueueEntry(state: DagState, { header }: Run): void {
  if (header.queueEntry !== undefined) state.store.delete(header.queueEntry);
  header.queueEntry = undefined;
}

/** For a run that has ended: lets the next run with its key through. */
export function leaveQueue(state: DagState, run: Run): void {
  const { header } = run;
  dropQueueEntry(state, run);
  if (header.key === undefined || header.keyEntry === undefined) return;
  const wasFirst = firstWithKey(state, header.key) === header.runId;
  state.store.delete(header.keyEntry);
  header.keyEntry = undefined;
  const next = wasFirst ? firstWithKey(state, header.key) : undefined;
  if (next !== undefined) joinQueue(state, wakeRunById(state, next));
}

const isStuck = ({ tasks }: Run): boolean =>
  tasks.some(waitsForPast) &&
  tasks.every((task) => task.state === "pending" || isTaskFinished(task.state) || waitsForPast(task));

function stepBack(state: DagState, run: Run): void {
  for (const task of wakeRun(state, run).tasks.filter(waitsForPast)) move(state, task, "pending");
  run.header.state = "queued";
  run.header.timeoutAt = undefined;
  state.runningResident--;
}

/** A run that only waits for an earlier one gives up its key to that. */
function yieldKeys(state: DagState): void {
  for (const run of state.changedRuns) {
    const { key, keyEntry, seq, runId } = run.header;
    if (key === undefined || !keyEntry?.endsWith(sortable(KEPT_IN_FRONT)) || !isStuck(run)) continue;
    stepBack(state, run);
    placeInKeyLine(state, run, key, seq);
    joinQueue(state, wakeRunById(state, firstWithKey(state, key) ?? runId));
  }
}

/** A run that only waits for an earlier one gives up its place under the cap, or the two would wait for each other. */
function yieldToEarlierRun(state: DagState, runId: string): void {
  const { logicalDate, seq } = requireRun(state, runId).header;
  for (const waiterId of runsOn(state, channels.past, SCAN_LIMIT)) {
    const waiter = requireRun(state, waiterId);
    const { header } = waiter;
    if (!isStuck(waiter) || (header.logicalDate - logicalDate || header.seq - seq) < 0) continue;
    stepBack(state, waiter);
    return joinQueue(state, waiter);
  }
}

export const firstQueued = (state: DagState): [key: string, runId: string] | undefined =>
  state.mayHaveQueued ? state.store.list({ prefix: prefixes.queued, limit: 1 })[0] : undefined;

/** Moves one run that was queued before a deploy added `dependsOnPast` to its place by date. Returns whether it did. */
export function requeueByDate(state: DagState): boolean {
  if (!state.dependsOnPast || !state.pastChanged || !state.mayHaveQueued) return false;
  // Entries without a date sort before those with one, except a backfill's, which sort after.
  const ends = [false, true].flatMap((reverse) => state.store.list({ prefix: prefixes.queued, limit: 1, reverse }));
  const [, runId] = ends.find(([entry]) => entry.split("/").length < DATED_ENTRY_PARTS) ?? [];
  if (runId === undefined) return false;
  const run = wakeRunById(state, runId);
  dropQueueEntry(state, run);
  listByDate(state, run.header);
  joinQueue(state, run);
  return true;
}

/** Starts the next queued run, if it may. */
export function startNextRun(state: DagState): void {
  if (state.dependsOnPast) yieldKeys(state);
  const mayYield = state.dependsOnPast && state.pastChanged && !state.meta.paused;
  if (!state.mayHaveQueued || !(canStart(state) || mayYield)) return;
  const [, runId] = firstQueued(state) ?? [];
  if (runId === undefined) {
    state.mayHaveQueued = false;
    return;
  }
  if (state.runningCount >= runCap(state)) {
    state.pastChanged = false;
    yieldToEarlierRun(state, runId);
  }
  if (!canStart(state)) return;
  const run = wakeRunById(state, runId);
  dropQueueEntry(state, run);
  startRun(state, run);
}
