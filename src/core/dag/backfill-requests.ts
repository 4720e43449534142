// Starting, reading and steering backfills.
import type { BackfillInput, DagCommands, InputOf } from "../commands.ts";
import { Refusal } from "../refusal.ts";
import { listJson, putJson, readJson } from "../store.ts";
import { iso, isoOrNull, plural } from "../text.ts";
import type { Page } from "../views/common.ts";
import type { BackfillView } from "../views/dag.ts";
import type { Backfill } from "./backfill-runs.ts";
import { actionFor, backfillKey, endBackfill, tickAfter } from "./backfill.ts";
import { prefixes } from "./keys.ts";
import { mayHaveBeenRemoved } from "./removed-ticks.ts";
import { wakeRunById } from "./residency.ts";
import { stopRun } from "./run-ending.ts";
import { DEFAULT_BATCH_RUNS } from "./schedule.ts";
import type { DagState } from "./state.ts";

/** Unfinished backfills share the DAG's one `meta` row. */
const MAX_UNFINISHED = 20;
const MAX_ACTIVE_RUNS = 1_000;
const PREVIEW_TICKS = 100;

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
  if (meta.removedTicks && reprocess !== "all" && mayHaveBeenRemoved(state, next, to)) {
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
  putJson(state.store, backfillKey(backfill.id), backfill);
  const range = `${plural(backfill.total, "tick")} from ${iso(from)} to ${iso(to)}`;
  state.audit(input.actor, "backfill.start", `Backfill ${backfill.id}: ${range}, reprocess ${reprocess}`);
  return describe(state, backfill);
}

function requireBackfill(state: DagState, id: string): Backfill {
  const found =
    state.meta.backfills.find((backfill) => backfill.id === id) ?? readJson<Backfill>(state.store, backfillKey(id));
  if (found?.id !== id) throw new Refusal("not_found", `DAG "${state.dagId}" has no backfill "${id}".`);
  return found;
}

export const getBackfill = (state: DagState, id: string): BackfillView => describe(state, requireBackfill(state, id));

export function listBackfills(
  state: DagState,
  { cursor, limit }: InputOf<DagCommands["listBackfills"]>,
): Page<BackfillView> {
  const end = cursor === undefined ? undefined : backfillKey(requireBackfill(state, cursor).id);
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
    endBackfill(state, backfill, "cancelled");
  } else backfill.state = action === "pause" ? "paused" : "running";
  return describe(state, backfill);
}
