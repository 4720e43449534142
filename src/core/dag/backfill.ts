// A backfill is a cursor over a range of ticks. It makes runs as its slots free up, so its size costs nothing.
import type { BackfillInput } from "../../contract/commands.ts";
import { tickRunId } from "../../engine/kernel/names.ts";
import type { Timetable } from "../../contract/spec.ts";
import { putJson, sortable } from "../../engine/kernel/store.ts";
import { iso, plural } from "../../engine/kernel/values/text.ts";
import type { Backfill } from "./backfill-runs.ts";
import { type Work, workFor } from "./backfill-work.ts";
import { planRerun } from "./clear-plan.ts";
import { carryOutClear } from "./clear.ts";
import { createRun } from "./create-run.ts";
import { prefixes } from "./keys.ts";
import { hasRoom, wakeRunById } from "./residency.ts";
import { DEFAULT_BATCH_RUNS, TICKS_PER_COMMIT } from "./schedule.ts";
import type { DagState } from "./state.ts";

export const backfillKey = (id: string): string => prefixes.backfills + sortable(Number(id));

/** Undefined if the range has no past tick. Those that are still to come belong to the schedule. */
export function newBackfill(
  state: DagState,
  timetable: Timetable,
  input: Omit<BackfillInput, "dryRun">,
): Backfill | undefined {
  const { fromMs: from, reprocess, fresh, maxActiveRuns = DEFAULT_BATCH_RUNS } = input;
  const to = Math.min(input.toMs, state.now);
  const next = tickAfter(timetable, from - 1, to);
  if (next === undefined) return undefined;
  const progress = { total: timetable.count(from, to), skipped: 0, succeeded: 0, failed: 0, activeRunIds: [] };
  const settings = { from, to, next, maxActiveRuns, reprocess, fresh, createdAt: state.now, createdBy: input.actor };
  return { id: "", state: "dry_run", ...settings, ...progress };
}

export function addBackfill(state: DagState, backfill: Backfill): void {
  const { from, to, total, reprocess } = backfill;
  backfill.id = String(state.nextId());
  backfill.state = "running";
  state.meta.backfills.push(backfill);
  state.metaChanged = true;
  putJson(state.store, backfillKey(backfill.id), backfill);
  const range = `${plural(total, "tick")} from ${iso(from)} to ${iso(to)}`;
  state.audit(backfill.createdBy, "backfill.start", `Backfill ${backfill.id}: ${range}, reprocess ${reprocess}`);
}

export function tickAfter(timetable: Timetable | undefined, after: number, to: number): number | undefined {
  const tick = timetable?.next(after);
  return tick !== undefined && tick <= to ? tick : undefined;
}

/** One that has not begun would leave out the first tick of a changed schedule, if that is earlier than its own. */
export function retickIfWaiting(timetable: Timetable, backfill: Backfill): void {
  const { from, to, next = from, skipped, succeeded, failed, activeRunIds } = backfill;
  const first = tickAfter(timetable, from - 1, to);
  if (first === undefined || first >= next || skipped + succeeded + failed + activeRunIds.length > 0) return;
  backfill.next = first;
  backfill.total = timetable.count(from, to);
}

export function endBackfill(state: DagState, backfill: Backfill, endState: "finished" | "cancelled"): void {
  Object.assign(backfill, { state: endState, endedAt: state.now });
  state.meta.backfills = state.meta.backfills.filter((other) => other !== backfill);
  state.metaChanged = true;
  putJson(state.store, backfillKey(backfill.id), backfill);
}

function start(state: DagState, backfill: Backfill, { action, start: intervalStart, end }: Work): void {
  const runId = tickRunId(end);
  backfill.activeRunIds.push(runId);
  if (action === "create") {
    const origin = { runId, logicalDate: end, intervalStart, triggeredBy: backfill.createdBy, backfillId: backfill.id };
    createRun(state, { ...origin, trigger: "backfill" }, "{}");
  } else {
    const run = wakeRunById(state, runId);
    // Under its old keys, a service would skip the time that a longer interval adds.
    const fresh = backfill.fresh === true || intervalStart < (run.header.intervalStart ?? intervalStart);
    Object.assign(run.header, { backfillId: backfill.id, intervalStart });
    carryOutClear(state, run, planRerun(state, run, fresh));
  }
}

/** Returns whether it made or reopened a run. */
function step(state: DagState, backfill: Backfill): boolean {
  const timetable = state.spec?.timetable;
  for (let ticks = 0; backfill.next !== undefined && timetable; ticks++) {
    state.unfinishedStep ||= ticks === TICKS_PER_COMMIT;
    if (ticks === TICKS_PER_COMMIT || backfill.activeRunIds.length >= backfill.maxActiveRuns || !hasRoom(state))
      return false;
    const tick = backfill.next;
    const [work, more] = workFor(state, timetable, tick, backfill);
    state.metaChanged = true;
    backfill.doneTo = more ? work?.end : Math.max(tick, work?.end ?? tick, backfill.doneTo ?? tick);
    if (more) backfill.total++;
    else backfill.next = tickAfter(timetable, tick, backfill.to);
    if (!work) {
      backfill.skipped++;
      continue;
    }
    start(state, backfill, work);
    return true;
  }
  if (backfill.activeRunIds.length === 0)
    endBackfill(state, backfill, backfill.next === undefined ? "finished" : "cancelled");
  return false;
}

export const advanceBackfills = (state: DagState): boolean =>
  !state.meta.paused &&
  !state.unfinishedStep &&
  state.meta.backfills.some((backfill) => backfill.state === "running" && step(state, backfill));
