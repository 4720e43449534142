// How runs wait their turn and start.
import { isTaskFinished } from "../states.ts";
import { NEVER, sortable } from "../store.ts";
import { isInBackfill } from "./backfill-runs.ts";
import { currentGraph } from "./graph.ts";
import { Instance } from "./instance.ts";
import { channels, keys, prefixes, sortableDate } from "./keys.ts";
import { waitsForPast } from "./past.ts";
import { addWeight, hasRoom, wakeRun, wakeRunById } from "./residency.ts";
import { requireRun } from "./run-storage.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { move, runsOn, touchHeader, watchTimer } from "./transition.ts";

export const SCAN_LIMIT = 1_000;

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
  run.tasks = run.graph.tasks.map((_, task) => new Instance(run, task, -1));
  run.unfinished = run.tasks.length;
  addWeight(state, run, run.tasks.length);
  for (const page of run.pages()) {
    run.unsavedPages.add(page);
    run.unsentPages.add(page);
  }
  for (const { id, kind } of run.graph.tasks)
    if (kind === "event") (run.header.eventKeys ??= {})[id] = state.randomId();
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

/** Puts a new or reopened run in line. */
export function queueRun(state: DagState, run: Run): void {
  const { header } = run;
  header.state = "queued";
  header.endedAt = header.counts = header.note = undefined;
  touchHeader(state, run);
  if (header.key !== undefined) {
    const isBehindAnother = firstWithKey(state, header.key) !== undefined;
    header.keyEntry = keys.orderingKey(header.key) + sortable(state.nextId());
    state.store.put(header.keyEntry, header.runId);
    if (isBehindAnother) return;
  }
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

/** A run that only waits for an earlier one gives up its place under the cap, or the two would wait for each other. */
function yieldToEarlierRun(state: DagState, runId: string): void {
  const { logicalDate, seq } = requireRun(state, runId).header;
  for (const waiterId of runsOn(state, channels.past, SCAN_LIMIT)) {
    const waiter = requireRun(state, waiterId);
    const { header } = waiter;
    const isStuck = waiter.tasks.every(
      (task) => task.state === "pending" || isTaskFinished(task.state) || waitsForPast(task),
    );
    if (!isStuck || (header.logicalDate - logicalDate || header.seq - seq) < 0) continue;
    for (const task of wakeRun(state, waiter).tasks.filter(waitsForPast)) move(state, task, "pending");
    header.state = "queued";
    header.timeoutAt = undefined;
    state.runningResident--;
    return joinQueue(state, waiter);
  }
}

export const firstQueued = (state: DagState): [key: string, runId: string] | undefined =>
  state.mayHaveQueued ? state.store.list({ prefix: prefixes.queued, limit: 1 })[0] : undefined;

/** Starts the next queued run, if it may. */
export function startNextRun(state: DagState): void {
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
