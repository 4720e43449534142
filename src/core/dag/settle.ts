// What every commit does after its own event: follow the consequences, call for consumers, save, and find the next wake-up.
import { firstTime, listJson, NEVER, type Store } from "../../engine/kernel/store.ts";
import { evaluate, expandWaiting, fillSlots } from "./activation.ts";
import { requeueByDate, startNextRun } from "./admission.ts";
import { assetRunDueAt, runOnAssets } from "./assets.ts";
import { advanceBackfills } from "./backfill.ts";
import { claim } from "./claim.ts";
import { dispatch, workDueAt } from "./dispatch.ts";
import { holdRevoked } from "./endings.ts";
import { findNextJob } from "./jobs.ts";
import { channels, keys, prefixes } from "./keys.ts";
import { fireBackstops, loadNotices, saveNotices } from "./notices.ts";
import { findNextPrune, prune } from "./prune.ts";
import { hold, isCrowded, putAwayIdleRuns, resendWhole } from "./residency.ts";
import { completeRun } from "./run-ending.ts";
import { readRun, saveRun } from "./run-storage.ts";
import { syncSchedule } from "./schedule-change.ts";
import { nextTickAt, runDueTick } from "./schedule.ts";
import { DagState, type DagContext, type RevokedLease } from "./state.ts";
import { freeFromDroppedPast, freeStranded } from "./stranded.ts";
import { fireTimers, timersDueAt } from "./timers.ts";

/** The most runs that one commit makes or starts by itself. */
const STARTS_PER_COMMIT = 1_000;

/** Any task may have a freed slot after a restart, or have lost its `concurrency` in a deploy. */
function findWaitedForTasks(state: DagState): void {
  const prefix = keys.channel(channels.concurrency("")).slice(0, -1);
  for (let startAfter: string | undefined; ;) {
    const [key] = state.store.list({ prefix, startAfter, limit: 1 })[0] ?? [];
    if (key === undefined) return;
    const line = key.slice(prefix.length, key.lastIndexOf("/"));
    state.freedTasks.add(decodeURIComponent(line).replace(/:.*/, ""));
    startAfter = `${prefix}${line}/~`;
  }
}

/** Reads the runs that were in memory, and the first timer of each kind. It writes nothing. */
export function loadDag(store: Store, now: number, context: DagContext): DagState {
  const state = new DagState(store, now, context);
  for (const [, runId] of store.list({ prefix: prefixes.resident, limit: NEVER })) {
    const run = readRun(state, runId);
    if (!run) continue;
    hold(state, run);
    resendWhole(state, run);
  }
  state.mayHaveUnsent = store.list({ prefix: prefixes.unsent, limit: 1 }).length > 0;
  state.statusUnsent = state.meta.statusUnsent ?? false;
  if (state.mayHaveUnsent || state.statusUnsent) state.outbox.schedule(now);
  state.mayHaveQueued = store.list({ prefix: prefixes.queued, limit: 1 }).length > 0;
  state.asleepDueAt = firstTime(store, prefixes.asleep);
  for (const name of ["", ...state.meta.jobLanes]) findNextJob(state, state.lane(name));
  for (const [, lease] of listJson<RevokedLease>(store, { prefix: prefixes.revoked, limit: NEVER }))
    holdRevoked(state, lease);
  findWaitedForTasks(state);
  loadNotices(state);
  findNextPrune(state);
  return state;
}

function followConsequences(state: DagState): void {
  for (const instance of state.toEvaluate) {
    state.toEvaluate.delete(instance);
    const { run } = instance;
    if (run.header.state !== "running") continue;
    evaluate(state, instance);
    if (run.unfinished === 0) completeRun(state, run);
    else if (state.dependsOnPast && run.channels.has(channels.past)) state.pastChanged = true;
  }
  fillSlots(state);
}

/** One step at a time, since each run that starts changes how much room is left. Live runs come before backfills. */
function startSomething(state: DagState): boolean {
  expandWaiting(state);
  if (state.toEvaluate.size > 0 || requeueByDate(state) || runDueTick(state) || runOnAssets(state)) return true;
  startNextRun(state);
  return state.toEvaluate.size > 0 || advanceBackfills(state);
}

export function advance(state: DagState): void {
  syncSchedule(state);
  fireTimers(state);
  followConsequences(state);
  for (let starts = 0; startSomething(state); starts++) {
    followConsequences(state);
    if (starts < STARTS_PER_COMMIT) continue;
    state.unfinishedStep = true;
    return;
  }
}

function serveStandbys(state: DagState): void {
  for (const lane of state.lanes.values()) {
    const request = lane.standby;
    // Its own commit is still under way, so the object is not yet holding its reply.
    if (lane.newStandby) [lane.standby, lane.newStandby] = [lane.newStandby, undefined];
    if (!request || workDueAt(state, lane) > state.now) continue;
    lane.standby = undefined;
    state.effects.handoffs.push({ consumerId: request.consumerId, reply: claim(state, lane, request, []) });
  }
}

export function saveChangedRuns(state: DagState): void {
  for (const run of state.changedRuns) saveRun(state, run);
  state.changedRuns.clear();
}

/** Returns when the object must wake next. */
export function settle(state: DagState): number {
  prune(state);
  for (const name of fireBackstops(state)) freeStranded(state, name);
  freeFromDroppedPast(state);
  advance(state);
  serveStandbys(state);
  // A claim can fail a task that it cannot hand out.
  followConsequences(state);
  saveNotices(state);
  saveChangedRuns(state);
  if (isCrowded(state)) {
    putAwayIdleRuns(state, true);
    state.unfinishedStep = true;
  }

  let wakeAt = state.unfinishedStep ? state.now : NEVER;
  state.unfinishedStep = false;
  for (const lane of state.lanes.values()) wakeAt = Math.min(wakeAt, dispatch(state, lane));
  state.saveOutboxAndMeta();
  // A tick that is past is one that catchup has no slot for, and the run that frees one comes with its own commit.
  const tickAt = nextTickAt(state) ?? NEVER;
  if (tickAt > state.now) wakeAt = Math.min(wakeAt, tickAt);
  return Math.min(
    wakeAt,
    timersDueAt(state),
    assetRunDueAt(state),
    state.backstopDueAt,
    state.pruneAt,
    state.outbox.sendAt,
  );
}
