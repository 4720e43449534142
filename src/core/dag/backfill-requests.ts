// Starting, reading and steering backfills.
import type { BackfillInput, DagCommands, InputOf } from "../../contract/commands.ts";
import { tickRunId } from "../../engine/kernel/names.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import type { Timetable } from "../../contract/spec.ts";
import { listJson, readJson } from "../../engine/kernel/store.ts";
import { iso, isoOrNull } from "../../engine/kernel/values/text.ts";
import type { Page } from "../../contract/views/common.ts";
import type { BackfillView } from "../../contract/views/dag.ts";
import { compareGraphs } from "./adopt.ts";
import type { Backfill } from "./backfill-runs.ts";
import { workFor } from "./backfill-work.ts";
import { addBackfill, backfillKey, endBackfill, newBackfill, tickAfter } from "./backfill.ts";
import { graphById } from "./graph.ts";
import { prefixes } from "./keys.ts";
import { mayHaveBeenRemoved } from "./removed-ticks.ts";
import { wakeRunById } from "./residency.ts";
import { stopRun } from "./run-ending.ts";
import { readHeader } from "./run-storage.ts";
import type { DagState } from "./state.ts";

/** Unfinished backfills share the DAG's one `meta` row. */
const MAX_UNFINISHED = 20;
const MAX_ACTIVE_RUNS = 1_000;
const PREVIEW_TICKS = 100;

function describe(state: DagState, backfill: Backfill): BackfillView {
  const {
    id,
    from,
    to,
    next: _next,
    doneTo: _doneTo,
    fresh = false,
    createdAt,
    endedAt,
    activeRunIds,
    ...counts
  } = backfill;
  return {
    backfillId: backfill.state === "dry_run" ? null : id,
    dagId: state.dagId,
    from: iso(from),
    to: iso(to),
    createdAt: iso(createdAt),
    endedAt: isoOrNull(endedAt),
    fresh,
    active: activeRunIds.length,
    ...counts,
  };
}

function preview(state: DagState, timetable: Timetable, backfill: Backfill): BackfillView["preview"] {
  const ticks: BackfillView["preview"] = [];
  for (
    let tick = backfill.next;
    tick !== undefined && ticks.length < PREVIEW_TICKS;
    tick = tickAfter(timetable, tick, backfill.to)
  ) {
    const works = [...workFor(state, timetable, tick, backfill)];
    backfill.doneTo = Math.max(tick, works.at(-1)?.end ?? tick, backfill.doneTo ?? tick);
    const rerun = works.find(({ action }) => action === "rerun");
    const tasks = rerun && graphById(state, readHeader(state, tickRunId(rerun.end))?.graphId ?? 0).tasks;
    const change = tasks && compareGraphs(tasks, state.spec?.tasks);
    const changesGraph = change && change.joins.length + change.leaves.length > 0;
    ticks.push({ logicalDate: iso(tick), action: (rerun ?? works[0])?.action ?? "skip", ...(changesGraph && change) });
  }
  return ticks;
}

export function startBackfill(state: DagState, input: BackfillInput): BackfillView {
  const { dagId, meta } = state;
  const timetable = state.spec?.timetable;
  if (!timetable) throw new Refusal("invalid", `DAG "${dagId}" has no schedule, so it has no ticks to backfill.`);
  if ((input.maxActiveRuns ?? 0) > MAX_ACTIVE_RUNS) {
    throw new Refusal("invalid", `maxActiveRuns is ${input.maxActiveRuns}. A backfill's limit is ${MAX_ACTIVE_RUNS}.`);
  }
  const backfill = newBackfill(state, timetable, input);
  if (!backfill) {
    throw new Refusal("invalid", `DAG "${dagId}" has no past tick from ${iso(input.fromMs)} to ${iso(input.toMs)}.`);
  }
  if (meta.removedTicks && input.reprocess !== "all" && mayHaveBeenRemoved(state, backfill.next ?? 0, backfill.to)) {
    const removed = `${iso(meta.removedTicks.from)} to ${iso(meta.removedTicks.to)}`;
    throw new Refusal(
      "conflict",
      `Runs of DAG "${dagId}" from ${removed} were pruned or deleted, so Bide cannot tell which of those ticks ran. ` +
        `Use reprocess: "all" to run them regardless, or leave them out of the range.`,
    );
  }
  if (input.dryRun) return { ...describe(state, backfill), preview: preview(state, timetable, backfill) };
  if (meta.backfills.length >= MAX_UNFINISHED) {
    throw new Refusal("conflict", `DAG "${dagId}" has ${MAX_UNFINISHED} unfinished backfills, which is the limit.`);
  }
  addBackfill(state, backfill);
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
