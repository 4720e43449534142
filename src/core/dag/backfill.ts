// A backfill is a cursor over a range of ticks. It makes runs as its slots free up, so its size costs nothing.
import type { BackfillInput, DagCommands, InputOf } from "../commands.ts";
import { tickRunId } from "../names.ts";
import { Refusal } from "../refusal.ts";
import type { Timetable } from "../spec.ts";
import { isRunFinished } from "../states.ts";
import { listJson, putJson, readJson, sortable } from "../store.ts";
import { iso, isoOrNull, plural } from "../text.ts";
import type { Page } from "../views/common.ts";
import type { BackfillView, Reprocess } from "../views/dag.ts";
import { createRun } from "./admission.ts";
import { clearInstances, planClear } from "./clear.ts";
import { prefixes } from "./keys.ts";
import { hasRoom, wakeRunById } from "./residency.ts";
import { stopRun } from "./run-ending.ts";
import { readHeader } from "./run-storage.ts";
import type { Run, RunHeader } from "./run.ts";
import { DEFAULT_BATCH_RUNS, tickOrigin, TICKS_PER_COMMIT } from "./schedule.ts";
import type { DagState } from "./state.ts";

export interface Backfill {
  id: string;
  state: BackfillView["state"];
  from: number;
  to: number;
  /** The next tick to deal with. */
  next?: number;
  maxActiveRuns: number;
  reprocess: Reprocess;
  createdAt: number;
  createdBy: string;
  endedAt?: number;
  total: number;
  skipped: number;
  succeeded: number;
  failed: number;
  activeRunIds: string[];
}

/** Unfinished backfills share the DAG's one `meta` row. */
const MAX_UNFINISHED = 20;
const MAX_ACTIVE_RUNS = 1_000;
const PREVIEW_TICKS = 100;

const keyOf = (id: string): string => prefixes.backfills + sortable(Number(id));

function describe(state: DagState, backfill: Backfill): BackfillView {
  const { id, from, to, next: _next, createdAt, endedAt, activeRunIds, ...counts } = backfill;
  return {
    backfillId: backfill.state === "dry_run" ? null : id,
    dagId: state.dagId,
    from: iso(from),
    to: iso(to),
    createdAt: iso(createdAt),
    endedAt: isoOrNull(endedAt),
    active: activeRunIds.length,
    ...counts,
  };
}

const owner = (state: DagState, { backfillId, runId }: RunHeader): Backfill | undefined =>
  state.meta.backfills.find(({ id, activeRunIds }) => id === backfillId && activeRunIds.includes(runId));

export const isInBackfill = (state: DagState, header: RunHeader): boolean => owner(state, header) !== undefined;

function actionFor(state: DagState, tick: number, reprocess: Reprocess): "create" | "rerun" | "skip" {
  const runState = readHeader(state, tickRunId(tick))?.state;
  if (!runState) return reprocess !== "all" && wasRemoved(state, tick, tick) ? "skip" : "create";
  if (!isRunFinished(runState) || reprocess === "none") return "skip";
  return reprocess === "all" || runState !== "success" ? "rerun" : "skip";
}

function wasRemoved({ meta: { removedTicks } }: DagState, from: number, to: number): boolean {
  return removedTicks !== undefined && from <= removedTicks.to && to >= removedTicks.from;
}

function tickAfter(timetable: Timetable | undefined, after: number, to: number): number | undefined {
  const tick = timetable?.next(after);
  return tick !== undefined && tick <= to ? tick : undefined;
}

export function startBackfill(state: DagState, input: BackfillInput): BackfillView {
  const { dagId, meta } = state;
  const { fromMs: from, reprocess, maxActiveRuns = DEFAULT_BATCH_RUNS } = input;
  const timetable = state.spec?.timetable;
  if (!timetable) throw new Refusal("invalid", `DAG "${dagId}" has no schedule, so it has no ticks to backfill.`);
  if (maxActiveRuns > MAX_ACTIVE_RUNS) {
    throw new Refusal("invalid", `maxActiveRuns is ${maxActiveRuns}. A backfill's limit is ${MAX_ACTIVE_RUNS}.`);
  }
  // Ticks that are still to come belong to the schedule.
  const to = Math.min(input.toMs, state.now);
  const next = tickAfter(timetable, from - 1, to);
  if (next === undefined) {
    throw new Refusal("invalid", `DAG "${dagId}" has no past tick from ${iso(from)} to ${iso(input.toMs)}.`);
  }
  if (meta.removedTicks && reprocess !== "all" && wasRemoved(state, next, to)) {
    const removed = `${iso(meta.removedTicks.from)} to ${iso(meta.removedTicks.to)}`;
    throw new Refusal(
      "conflict",
      `Runs of DAG "${dagId}" from ${removed} were pruned or deleted, so Bide cannot tell which of those ticks ran. ` +
        `Use reprocess: "all" to run them regardless, or leave them out of the range.`,
    );
  }
  if (!input.dryRun && meta.backfills.length >= MAX_UNFINISHED) {
    throw new Refusal("conflict", `DAG "${dagId}" has ${MAX_UNFINISHED} unfinished backfills, which is the limit.`);
  }

  const progress = { total: timetable.count(from, to), skipped: 0, succeeded: 0, failed: 0, activeRunIds: [] };
  const settings = { from, to, next, maxActiveRuns, reprocess, createdAt: state.now, createdBy: input.actor };
  const backfill: Backfill = { id: "", state: input.dryRun ? "dry_run" : "running", ...settings, ...progress };
  if (input.dryRun) {
    const preview: BackfillView["preview"] = [];
    for (
      let tick: number | undefined = next;
      tick !== undefined && preview.length < PREVIEW_TICKS;
      tick = tickAfter(timetable, tick, to)
    ) {
      preview.push({ logicalDate: iso(tick), action: actionFor(state, tick, reprocess) });
    }
    return { ...describe(state, backfill), preview };
  }
  backfill.id = String(state.nextId());
  meta.backfills.push(backfill);
  state.metaChanged = true;
  putJson(state.store, keyOf(backfill.id), backfill);
  const range = `${plural(backfill.total, "tick")} from ${iso(from)} to ${iso(to)}`;
  state.audit(input.actor, "backfill.start", `Backfill ${backfill.id}: ${range}, reprocess ${reprocess}`);
  return describe(state, backfill);
}

function end(state: DagState, backfill: Backfill, endState: "finished" | "cancelled"): void {
  Object.assign(backfill, { state: endState, endedAt: state.now });
  state.meta.backfills = state.meta.backfills.filter((other) => other !== backfill);
  state.metaChanged = true;
  putJson(state.store, keyOf(backfill.id), backfill);
}

export function countBackfillRun(state: DagState, { header }: Run): void {
  const backfill = owner(state, header);
  if (!backfill) return;
  backfill.activeRunIds.splice(backfill.activeRunIds.indexOf(header.runId), 1);
  backfill[header.state === "success" ? "succeeded" : "failed"]++;
  state.metaChanged = true;
}

/** Returns whether it made or reopened a run. */
function step(state: DagState, backfill: Backfill): boolean {
  const timetable = state.spec?.timetable;
  for (let ticks = 0; backfill.next !== undefined && timetable; ticks++) {
    state.unfinishedStep ||= ticks === TICKS_PER_COMMIT;
    if (ticks === TICKS_PER_COMMIT || backfill.activeRunIds.length >= backfill.maxActiveRuns || !hasRoom(state))
      return false;
    const tick = backfill.next;
    const action = actionFor(state, tick, backfill.reprocess);
    backfill.next = tickAfter(timetable, tick, backfill.to);
    state.metaChanged = true;
    if (action === "skip") {
      backfill.skipped++;
      continue;
    }
    backfill.activeRunIds.push(tickRunId(tick));
    if (action === "create") {
      const origin = { ...tickOrigin(timetable, tick), triggeredBy: backfill.createdBy, backfillId: backfill.id };
      createRun(state, { ...origin, trigger: "backfill" }, "{}");
    } else {
      const run = wakeRunById(state, tickRunId(tick));
      run.header.backfillId = backfill.id;
      clearInstances(state, run, planClear(run, run.tasks, false));
    }
    return true;
  }
  if (backfill.activeRunIds.length === 0) end(state, backfill, backfill.next === undefined ? "finished" : "cancelled");
  return false;
}

export const advanceBackfills = (state: DagState): boolean =>
  !state.meta.paused &&
  !state.unfinishedStep &&
  state.meta.backfills.some((backfill) => backfill.state === "running" && step(state, backfill));

function requireBackfill(state: DagState, id: string): Backfill {
  const found =
    state.meta.backfills.find((backfill) => backfill.id === id) ?? readJson<Backfill>(state.store, keyOf(id));
  if (found?.id !== id) throw new Refusal("not_found", `DAG "${state.dagId}" has no backfill "${id}".`);
  return found;
}

export const getBackfill = (state: DagState, id: string): BackfillView => describe(state, requireBackfill(state, id));

export function listBackfills(
  state: DagState,
  { cursor, limit }: InputOf<DagCommands["listBackfills"]>,
): Page<BackfillView> {
  const end = cursor === undefined ? undefined : keyOf(requireBackfill(state, cursor).id);
  const rows = listJson<Backfill>(state.store, { prefix: prefixes.backfills, end, reverse: true, limit: limit + 1 });
  const items = rows.slice(0, limit).map(([, { id }]) => getBackfill(state, id));
  return { items, nextCursor: rows.length > limit ? (items.at(-1)?.backfillId ?? null) : null };
}

export function steerBackfill(
  state: DagState,
  { backfillId, action, actor }: InputOf<DagCommands["steerBackfill"]>,
): BackfillView {
  const backfill = requireBackfill(state, backfillId);
  if (backfill.state === "cancelled" && action === "cancel") return describe(state, backfill);
  if (backfill.endedAt !== undefined)
    throw new Refusal("conflict", `Backfill ${backfillId} is already ${backfill.state}.`);
  state.audit(actor, `backfill.${action}`, `Backfill ${backfillId}`);
  state.metaChanged = true;
  if (action === "cancel") {
    for (const runId of backfill.activeRunIds.slice()) {
      stopRun(state, wakeRunById(state, runId), "cancelled", `Its backfill was cancelled by ${actor}.`);
    }
    end(state, backfill, "cancelled");
  } else backfill.state = action === "pause" ? "paused" : "running";
  return describe(state, backfill);
}
