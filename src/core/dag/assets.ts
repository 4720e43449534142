// Runs that other DAGs' updates start. Updates are kept until a run takes them, so a burst merges and none is lost.
import type { AssetUpdate } from "../../contract/protocol.ts";
import { isRunFinished } from "../../contract/states.ts";
import { NEVER } from "../../engine/kernel/store.ts";
import { iso } from "../../engine/kernel/values/text.ts";
import { isFirstSight } from "./alerts.ts";
import { createRun } from "./create-run.ts";
import { readHeader } from "./run-storage.ts";
import type { DagState } from "./state.ts";

/** A run starts once updates have paused for this long, or have kept coming for the longer time. */
const QUIET_MS = 1_000;
const LONGEST_BURST_MS = 10_000;

export function receiveUpdate(state: DagState, id: string, update: AssetUpdate): void {
  if (!isFirstSight(state, `asset/${id}`)) return;
  const pending = (state.meta.assets ??= { updates: [], firstAt: state.now, lastAt: state.now });
  const earlier = pending.updates.find(({ asset }) => asset === update.asset);
  if (!earlier) pending.updates.push(update);
  else Object.assign(earlier, update.at >= earlier.at ? update : {}, { count: earlier.count + update.count });
  pending.lastAt = state.now;
  state.metaChanged = true;
}

export function assetRunDueAt(state: DagState): number {
  const { assets: pending, assetRunId, paused } = state.meta;
  const wanted = state.spec?.assets;
  if (!pending || !wanted || paused) return NEVER;
  const isUpdated = (name: string): boolean => pending.updates.some(({ asset }) => asset === name);
  if (!(wanted.mode === "all" ? wanted.names.every(isUpdated) : wanted.names.some(isUpdated))) return NEVER;
  const previous = assetRunId === undefined ? undefined : readHeader(state, assetRunId);
  if (previous && !isRunFinished(previous.state)) return NEVER;
  return Math.min(pending.lastAt + QUIET_MS, pending.firstAt + LONGEST_BURST_MS);
}

export function runOnAssets(state: DagState): boolean {
  const { meta, now } = state;
  if (!meta.assets || assetRunDueAt(state) > now) return false;
  const { updates, firstAt } = meta.assets;
  const runId = (meta.assetRunId = `asset__${iso(now)}_${state.nextId()}`);
  meta.assets = undefined;
  state.metaChanged = true;
  createRun(state, { runId, trigger: "asset", logicalDate: now, intervalStart: firstAt, assets: updates }, "{}");
  return true;
}
