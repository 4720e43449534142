// Starting, reading and steering backfills.
import type { BackfillInput, DagCommands, InputOf } from "../../../contract/commands.ts";
import type { Timetable } from "../../../contract/spec.ts";
import type { Page } from "../../../contract/views/common.ts";
import type { BackfillView } from "../../../contract/views/dag.ts";
import { tickRunId } from "../../kernel/names.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { iso, isoOrNull } from "../../kernel/values/text.ts";
import type { Backfill } from "../books/backfills.ts";
import type { Dag } from "../dag.ts";
import { compareGraphs } from "../model/graph.ts";
import { stopRun } from "../runs/ending.ts";
import { requireSpace } from "../starts/space.ts";
import { addBackfill, newBackfill, tickAfter } from "./progress.ts";
import { workFor } from "./work.ts";

/** Unfinished backfills share the DAG's one `meta` row. */
const MAX_UNFINISHED = 20;
const MAX_ACTIVE_RUNS = 1_000;
const PREVIEW_TICKS = 100;
/** How many of the latest backfills a repeated request is looked for among. */
const REPEAT_WINDOW = 50;

function describe(dag: Dag, backfill: Backfill): BackfillView {
  const {
    id,
    from,
    to,
    next: _next,
    doneTo: _doneTo,
    requestId: _requestId,
    fresh = false,
    createdAt,
    endedAt,
    activeRunIds,
    ...counts
  } = backfill;
  return {
    backfillId: backfill.state === "dry_run" ? null : id,
    dagId: dag.id,
    from: iso(from),
    to: iso(to),
    createdAt: iso(createdAt),
    endedAt: isoOrNull(endedAt),
    fresh,
    active: activeRunIds.length,
    ...counts,
  };
}

function preview(dag: Dag, timetable: Timetable, backfill: Backfill): BackfillView["preview"] {
  const ticks: BackfillView["preview"] = [];
  for (
    let tick = backfill.next;
    tick !== undefined && ticks.length < PREVIEW_TICKS;
    tick = tickAfter(timetable, tick, backfill.to)
  ) {
    const works = [...workFor(dag, timetable, tick, backfill)];
    backfill.doneTo = Math.max(tick, works.at(-1)?.end ?? tick, backfill.doneTo ?? tick);
    const rerun = works.find(({ action }) => action === "rerun");
    const tasks = rerun && dag.graphs.byId(dag.runs.header(tickRunId(rerun.end))?.graphId ?? 0).tasks;
    const change = tasks && compareGraphs(tasks, dag.spec?.tasks);
    const changesGraph = change && change.joins.length + change.leaves.length > 0;
    ticks.push({ logicalDate: iso(tick), action: (rerun ?? works[0])?.action ?? "skip", ...(changesGraph && change) });
  }
  return ticks;
}

function findRepeated(dag: Dag, { requestId, dryRun }: BackfillInput): Backfill | undefined {
  if (requestId === undefined || dryRun) return undefined;
  const latest = dag.backfills.idsBefore(undefined, REPEAT_WINDOW).map((id) => requireBackfill(dag, id));
  return latest.find((backfill) => backfill.requestId === requestId);
}

export function startBackfill(dag: Dag, input: BackfillInput): BackfillView {
  const repeated = findRepeated(dag, input);
  if (repeated) return describe(dag, repeated);
  const { id: dagId, ticks } = dag;
  const timetable = dag.spec?.timetable;
  if (!timetable) throw new Refusal("invalid", `DAG "${dagId}" has no schedule, so it has no ticks to backfill.`);
  if ((input.maxActiveRuns ?? 0) > MAX_ACTIVE_RUNS) {
    throw new Refusal("invalid", `maxActiveRuns is ${input.maxActiveRuns}. A backfill's limit is ${MAX_ACTIVE_RUNS}.`);
  }
  const backfill = newBackfill(dag, timetable, input);
  if (!backfill) {
    throw new Refusal("invalid", `DAG "${dagId}" has no past tick from ${iso(input.fromMs)} to ${iso(input.toMs)}.`);
  }
  if (ticks.removed && input.reprocess !== "all" && dag.ticks.mayHaveBeenRemoved(backfill.next ?? 0, backfill.to)) {
    const removed = `${iso(ticks.removed.from)} to ${iso(ticks.removed.to)}`;
    throw new Refusal(
      "conflict",
      `Runs of DAG "${dagId}" from ${removed} were pruned or deleted, so Bide cannot tell which of those ticks ran. ` +
        `Use reprocess: "all" to run them regardless, or leave them out of the range.`,
    );
  }
  if (input.dryRun) return { ...describe(dag, backfill), preview: preview(dag, timetable, backfill) };
  if (dag.backfills.unfinished.length >= MAX_UNFINISHED) {
    throw new Refusal("conflict", `DAG "${dagId}" has ${MAX_UNFINISHED} unfinished backfills, which is the limit.`);
  }
  requireSpace(dag);
  addBackfill(dag, backfill);
  return describe(dag, backfill);
}

function requireBackfill(dag: Dag, id: string): Backfill {
  const found = dag.backfills.find(id);
  if (!found) throw new Refusal("not_found", `DAG "${dag.id}" has no backfill "${id}".`);
  return found;
}

export const getBackfill = (dag: Dag, id: string): BackfillView => describe(dag, requireBackfill(dag, id));

export function listBackfills(dag: Dag, { cursor, limit }: InputOf<DagCommands["listBackfills"]>): Page<BackfillView> {
  const ids = dag.backfills.idsBefore(cursor && requireBackfill(dag, cursor).id, limit + 1);
  const items = ids.slice(0, limit).map((id) => getBackfill(dag, id));
  return { items, nextCursor: ids.length > limit ? (items.at(-1)?.backfillId ?? null) : null };
}

export function steerBackfill(
  dag: Dag,
  { backfillId, action, actor }: InputOf<DagCommands["steerBackfill"]>,
): BackfillView {
  const backfill = requireBackfill(dag, backfillId);
  if (backfill.state === "cancelled" && action === "cancel") return describe(dag, backfill);
  if (backfill.endedAt !== undefined)
    throw new Refusal("conflict", `Backfill ${backfillId} is already ${backfill.state}.`);
  dag.audit(actor, `backfill.${action}`, `Backfill ${backfillId}`);
  if (action === "cancel") {
    for (const runId of backfill.activeRunIds.slice()) {
      stopRun(dag, dag.runs.get(runId), "cancelled", `Its backfill was cancelled by ${actor}.`);
    }
    dag.backfills.end(backfill, "cancelled");
  } else backfill.state = action === "pause" ? "paused" : "running";
  return describe(dag, backfill);
}
