import type { DeleteRunRecord } from "../../contract/history.ts";
import { TICK_PREFIX } from "../../engine/kernel/names.ts";
import { isRunFinished } from "../../contract/states.ts";
import { dueRange, firstTime, listJson, NEVER, putJson, sortable } from "../../engine/kernel/store.ts";
import { iso } from "../../engine/kernel/values/text.ts";
import { removeOwnGraph } from "./graph.ts";
import { keys, prefixes } from "./keys.ts";
import { holdsBackSuccessor, recheckSuccessor } from "./past.ts";
import { noteRemovedTick } from "./removed-ticks.ts";
import { drop, listForPruning } from "./residency.ts";
import { readRun } from "./run-storage.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { channelEntry, channelOf } from "./transition.ts";
import { deleteOutput } from "./values.ts";

/** One step removes runs until it has seen this many instances, counting each run as ten more. */
const STEP_WEIGHT = 3_000;
/** Pruning waits up to this long for more to fall due, so that it does not wake the object for each run. */
const GATHER_MS = 3_600_000;
/** A repeated alert or asset update can come this much later than the first, whatever the retention. */
const SEEN_MS = 7 * 86_400_000;
/** A write by an evicted instance of this object can land after a recent run's removal, so that is sent twice. */
const RECENT_MS = 86_400_000;
const REMOVE_AGAIN_MS = 5 * 60_000;

export function removeRun(state: DagState, run: Run): void {
  const { header } = run;
  const { store } = state;
  const { seq, runId, logicalDate } = header;
  for (const instance of run.instances()) {
    deleteOutput(state, instance);
    const channel = channelOf(instance);
    if (channel !== undefined) store.delete(channelEntry(run, channel));
  }
  for (const page of run.pages()) if (page !== 0) store.delete(keys.page(seq, page));
  for (const taskId of Object.keys(header.eventSenders ?? {})) store.delete(keys.event(seq, taskId));
  if (header.params === undefined) store.delete(keys.params(seq));
  const itemKeys = header.hasItemKeys ? store.list({ prefix: keys.itemKeys(seq), limit: NEVER }) : [];
  for (const [key] of itemKeys) store.delete(key);
  removeOwnGraph(state, run.graph);
  store.delete(keys.run(runId));
  if (state.runs.has(runId)) drop(state, run);
  if (header.dated) {
    store.delete(keys.dated(header));
    recheckSuccessor(state, header);
  }
  if (runId.startsWith(TICK_PREFIX)) noteRemovedTick(state, logicalDate, header.intervalStart ?? logicalDate);
  const record: DeleteRunRecord = { kind: "deleteRun", dagId: state.dagId, runSeq: seq, logicalDate: iso(logicalDate) };
  state.outbox.add(record);
  if (state.now - (header.endedAt ?? 0) >= RECENT_MS) return;
  putJson(store, `${prefixes.removed}${sortable(state.now)}/${seq}`, record);
  state.pruneAt = Math.min(state.pruneAt, state.now + REMOVE_AGAIN_MS);
}

export function findNextPrune(state: DagState): void {
  const { retentionMs } = state.settings;
  const after = (prefix: string, keepMs: number): number => Math.min(NEVER, firstTime(state.store, prefix) + keepMs);
  const at = Math.min(after(prefixes.finished, retentionMs), after(prefixes.seenAt, SEEN_MS));
  state.pruneAt = at <= state.now ? at : Math.min(NEVER, at + Math.ceil(Math.min(GATHER_MS, retentionMs / 10)));
  state.pruneAt = Math.min(state.pruneAt, after(prefixes.removed, REMOVE_AGAIN_MS));
}

function pruneRuns(state: DagState, before: number): void {
  let weight = 0;
  for (const [key, runIds] of listJson<string[]>(state.store, dueRange(prefixes.finished, before, 200))) {
    while (runIds.length > 0 && weight < STEP_WEIGHT) {
      const run = readRun(state, runIds.shift() ?? "");
      weight += 10 + (run?.instances().length ?? 0);
      // A run that was cleared since is on a later list, or will be.
      if (!run || !isRunFinished(run.header.state) || (run.header.endedAt ?? 0) > before) continue;
      if (holdsBackSuccessor(state, run)) listForPruning(state, [run.header.runId]);
      else removeRun(state, run);
    }
    if (runIds.length > 0) return putJson(state.store, key, runIds);
    state.store.delete(key);
  }
}

export function prune(state: DagState): void {
  if (state.pruneAt > state.now) return;
  pruneRuns(state, Math.max(0, state.now - state.settings.retentionMs));
  for (const [key, id] of state.store.list(dueRange(prefixes.seenAt, Math.max(0, state.now - SEEN_MS), 500))) {
    state.store.delete(key);
    state.store.delete(keys.seen(id));
  }
  const removed = dueRange(prefixes.removed, Math.max(0, state.now - REMOVE_AGAIN_MS), 500);
  for (const [key, record] of listJson<DeleteRunRecord>(state.store, removed)) {
    state.store.delete(key);
    state.outbox.add(record);
  }
  findNextPrune(state);
}
