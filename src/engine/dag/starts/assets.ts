// Runs that other DAGs' updates start.
import { isRunFinished } from "../../../contract/states.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { iso } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import { createRun, draftRun } from "./create-run.ts";

/** A run starts once updates have paused for this long, or have kept coming for the longer time. */
const QUIET_MS = 1_000;
const LONGEST_BURST_MS = 10_000;

export function assetRunDueAt({ assets, spec, standing, runs, space }: Dag): number {
  const { pending, lastRunId } = assets;
  const wanted = spec?.assets;
  if (!pending || !wanted || standing.isPaused || space.isFull) return NEVER;
  const isUpdated = (name: string): boolean => pending.updates.some(({ asset }) => asset === name);
  if (!(wanted.mode === "all" ? wanted.names.every(isUpdated) : wanted.names.some(isUpdated))) return NEVER;
  const previous = lastRunId === undefined ? undefined : runs.header(lastRunId);
  if (previous && !isRunFinished(previous.state)) return NEVER;
  return Math.min(pending.lastAt + QUIET_MS, pending.firstAt + LONGEST_BURST_MS);
}

export function runOnAssets(dag: Dag): boolean {
  const { assets, now } = dag;
  if (!assets.pending || assetRunDueAt(dag) > now) return false;
  const { updates, firstAt } = assets.pending;
  const runId = `asset__${iso(now)}_${dag.nextId()}`;
  assets.giveTo(runId);
  createRun(
    dag,
    draftRun(dag, { runId, trigger: "asset", logicalDate: now, intervalStart: firstAt, assets: updates }, "{}"),
  );
  return true;
}
