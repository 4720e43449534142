// Which runs are in memory. Those with work under way are; the rest are found again by a timer, a channel or their id.
import { isRunFinished } from "../../contract/states.ts";
import { NEVER, putJson, sortable } from "../../engine/kernel/store.ts";
import { keys, prefixes } from "./keys.ts";
import { readRun } from "./run-storage.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { channelOf, count, joinChannel, markUnsent, watchTimer } from "./transition.ts";

/** Weights are in instances, of some hundred bytes each. */
const RUN_WEIGHT = 10;
/** No further run starts, wakes or maps while the busy ones weigh this much. */
const BUSY_WEIGHT = 20_000;
/** Idle runs leave early, without waiting for history, when they weigh this much. */
const IDLE_WEIGHT = 30_000;
/** A run whose timer is this near is not worth putting away. */
const SOON_MS = 2_000;

export const hasRoom = (state: DagState): boolean => state.busyWeight < BUSY_WEIGHT && !isCrowded(state);

export const isCrowded = (state: DagState): boolean => state.weight - state.busyWeight > IDLE_WEIGHT;

export function addWeight(state: DagState, run: Run, weight: number): void {
  run.weight += weight;
  state.weight += weight;
  if (run.busy > 0) state.busyWeight += weight;
}

/** Takes a run into memory, and derives its counts. It writes nothing. */
export function hold(state: DagState, run: Run): void {
  const instances = run.instances();
  state.runs.set(run.header.runId, run);
  addWeight(state, run, RUN_WEIGHT + instances.length);
  if (run.header.state === "running") state.runningResident++;
  for (const instance of instances) {
    count(state, instance, 1);
    const channel = channelOf(instance);
    if (channel !== undefined) joinChannel(instance, channel);
  }
  watchTimer(state, run, run.nextTimer());
}

export function holdNew(state: DagState, run: Run): void {
  state.store.put(keys.resident(run.header.seq), run.header.runId);
  hold(state, run);
}

export function resendWhole(state: DagState, run: Run): void {
  for (const page of run.pages()) run.unsentPages.add(page);
  markUnsent(state, run);
}

function asleepEntry(run: Run): string | undefined {
  const dueAt = run.nextTimer();
  return run.header.state === "running" || dueAt !== NEVER ? keys.asleep(dueAt, run.header.seq) : undefined;
}

function countAsleep(state: DagState, run: Run, sign: 1 | -1): void {
  if (run.header.state !== "running") return;
  state.meta.runningAsleep += sign;
  state.metaChanged = true;
}

/** Makes a run that `readRun` gave fit to be changed. */
export function wakeRun(state: DagState, run: Run): Run {
  if (state.runs.get(run.header.runId) === run) return run;
  const entry = asleepEntry(run);
  if (entry !== undefined) state.store.delete(entry);
  countAsleep(state, run, -1);
  holdNew(state, run);
  // The next send puts it away again, whether or not it changes.
  state.outbox.schedule(state.now);
  return run;
}

/** For an id that an index gave, which always has its run. */
export function wakeRunById(state: DagState, runId: string): Run {
  const run = readRun(state, runId);
  if (!run) throw new Error(`DAG "${state.dagId}" lists the run "${runId}" but does not hold it.`);
  return wakeRun(state, run);
}

export function drop(state: DagState, run: Run): void {
  state.runs.delete(run.header.runId);
  state.changedRuns.delete(run);
  state.store.delete(keys.resident(run.header.seq));
  addWeight(state, run, -run.weight);
  if (run.header.state === "running") state.runningResident--;
  if (state.lastList?.source.run === run) state.lastList = undefined;
}

/** Puts idle runs away. They must have been saved. With `all`, also those that history lacks or that are soon due. */
export function putAwayIdleRuns(state: DagState, all: boolean): void {
  const finished: string[] = [];
  for (const run of state.runs.values()) {
    if (run.busy > 0) continue;
    const dueAt = run.nextTimer();
    const behind = run.unsent || run.sending;
    if (!all && (behind || dueAt < state.now + SOON_MS)) continue;

    const { runId, seq } = run.header;
    const entry = asleepEntry(run);
    if (entry !== undefined) state.store.put(entry, runId);
    state.asleepDueAt = Math.min(state.asleepDueAt, dueAt);
    if (behind) {
      state.store.put(prefixes.unsent + sortable(seq), runId);
      state.mayHaveUnsent = true;
    }
    if (isRunFinished(run.header.state)) finished.push(runId);
    countAsleep(state, run, 1);
    drop(state, run);
  }
  if (finished.length > 0) listForPruning(state, finished);
}

/** Has these runs looked at once the retention has passed. */
export function listForPruning(state: DagState, runIds: string[]): void {
  putJson(state.store, `${prefixes.finished}${sortable(state.now)}/${state.nextId()}`, runIds);
  state.pruneAt = Math.min(state.pruneAt, state.now + state.settings.retentionMs);
}
