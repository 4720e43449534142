// A backfill makes runs as its slots free up, so its size costs nothing.
import type { BackfillInput } from "../../../contract/commands.ts";
import type { Timetable } from "../../../contract/spec.ts";
import { tickRunId } from "../../kernel/names.ts";
import { iso, plural } from "../../kernel/values/text.ts";
import type { Backfill } from "../books/backfills.ts";
import type { Dag } from "../dag.ts";
import { planRerun } from "../repairs/clear-plan.ts";
import { carryOutClear } from "../repairs/clear.ts";
import { hasRoom } from "../runs/admission.ts";
import { createRun, draftRun } from "../starts/create-run.ts";
import { DEFAULT_BATCH_RUNS } from "../starts/schedule.ts";
import { workFor, type Work } from "./work.ts";

export function tickAfter(timetable: Timetable, after: number, to: number): number | undefined {
  const tick = timetable.next(after);
  return tick !== undefined && tick <= to ? tick : undefined;
}

/** Undefined if the range has no past tick. Those that are still to come belong to the schedule. */
export function newBackfill(
  dag: Dag,
  timetable: Timetable,
  input: Omit<BackfillInput, "dryRun">,
): Backfill | undefined {
  const { fromMs: from, reprocess, fresh, maxActiveRuns = DEFAULT_BATCH_RUNS } = input;
  const to = Math.min(input.toMs, dag.now);
  const next = tickAfter(timetable, from - 1, to);
  if (next === undefined) return undefined;
  const progress = { total: timetable.count(from, to), skipped: 0, succeeded: 0, failed: 0, activeRunIds: [] };
  const settings = { from, to, next, maxActiveRuns, reprocess, fresh, createdAt: dag.now, createdBy: input.actor };
  return { id: "", state: "dry_run", requestId: input.requestId, ...settings, ...progress };
}

export function addBackfill(dag: Dag, backfill: Backfill): void {
  dag.backfills.add(backfill);
  const { id, from, to, total, reprocess, createdBy } = backfill;
  const range = `${plural(total, "tick")} from ${iso(from)} to ${iso(to)}`;
  dag.audit(createdBy, "backfill.start", `Backfill ${id}: ${range}, reprocess ${reprocess}`);
}

/** After a change of schedule. One that has not begun would leave out the new first tick, if that is earlier than its own. */
export function fitToSchedule(timetable: Timetable, backfill: Backfill, to: number): void {
  const { from, next = from, skipped, succeeded, failed, activeRunIds } = backfill;
  backfill.to = to;
  const first = tickAfter(timetable, from - 1, to);
  if (first === undefined || first >= next || skipped + succeeded + failed + activeRunIds.length > 0) return;
  backfill.next = first;
  backfill.total = timetable.count(from, to);
}

function start(dag: Dag, backfill: Backfill, { action, start: intervalStart, end }: Work): void {
  const runId = tickRunId(end);
  backfill.activeRunIds.push(runId);
  if (action === "create") {
    const origin = { runId, logicalDate: end, intervalStart, triggeredBy: backfill.createdBy, backfillId: backfill.id };
    return void createRun(dag, draftRun(dag, { ...origin, trigger: "backfill" }, "{}"));
  }
  const run = dag.runs.get(runId);
  // Under its old keys, a service would skip the time that a longer interval adds.
  const fresh = backfill.fresh === true || intervalStart < (run.header.intervalStart ?? intervalStart);
  Object.assign(dag.runs.editHeader(run), { backfillId: backfill.id, intervalStart });
  carryOutClear(dag, run, planRerun(dag, run, fresh));
}

/** Returns whether it made or reopened a run. */
function step(dag: Dag, backfill: Backfill): boolean {
  const timetable = dag.spec?.timetable;
  for (let ticks = 0; backfill.next !== undefined && timetable; ticks++) {
    if (ticks === dag.sizes.ticksPerCommit) dag.commit.leaveRest();
    if (dag.commit.hasMore || backfill.activeRunIds.length >= backfill.maxActiveRuns || !hasRoom(dag, true))
      return false;
    const tick = backfill.next;
    const [work, more] = workFor(dag, timetable, tick, backfill);
    backfill.doneTo = more ? work?.end : Math.max(tick, work?.end ?? tick, backfill.doneTo ?? tick);
    if (more) backfill.total++;
    else backfill.next = tickAfter(timetable, tick, backfill.to);
    if (work) {
      start(dag, backfill, work);
      return true;
    }
    backfill.skipped++;
  }
  if (backfill.activeRunIds.length === 0)
    dag.backfills.end(backfill, backfill.next === undefined ? "finished" : "cancelled");
  return false;
}

export const advanceBackfills = (dag: Dag): boolean =>
  !dag.standing.isPaused &&
  !dag.space.isFull &&
  dag.backfills.unfinished.some((backfill) => backfill.state === "running" && step(dag, backfill));
