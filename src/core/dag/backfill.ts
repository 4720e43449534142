// A backfill is a cursor over a range of ticks. It makes runs as its slots free up, so its size costs nothing.
import { tickRunId } from "../names.ts";
import type { Timetable } from "../spec.ts";
import { isRunFinished } from "../states.ts";
import { putJson, sortable } from "../store.ts";
import type { Reprocess } from "../views/dag.ts";
import type { Backfill } from "./backfill-runs.ts";
import { clearInstances, planClear } from "./clear.ts";
import { createRun } from "./create-run.ts";
import { prefixes } from "./keys.ts";
import { mayHaveBeenRemoved } from "./removed-ticks.ts";
import { hasRoom, wakeRunById } from "./residency.ts";
import { readHeader } from "./run-storage.ts";
import { tickOrigin, TICKS_PER_COMMIT } from "./schedule.ts";
import type { DagState } from "./state.ts";

export const backfillKey = (id: string): string => prefixes.backfills + sortable(Number(id));

export function actionFor(state: DagState, tick: number, reprocess: Reprocess): "create" | "rerun" | "skip" {
  const runState = readHeader(state, tickRunId(tick))?.state;
  if (!runState) return reprocess !== "all" && mayHaveBeenRemoved(state, tick, tick) ? "skip" : "create";
  if (!isRunFinished(runState) || reprocess === "none") return "skip";
  return reprocess === "all" || runState !== "success" ? "rerun" : "skip";
}

export function tickAfter(timetable: Timetable | undefined, after: number, to: number): number | undefined {
  const tick = timetable?.next(after);
  return tick !== undefined && tick <= to ? tick : undefined;
}

export function endBackfill(state: DagState, backfill: Backfill, endState: "finished" | "cancelled"): void {
  Object.assign(backfill, { state: endState, endedAt: state.now });
  state.meta.backfills = state.meta.backfills.filter((other) => other !== backfill);
  state.metaChanged = true;
  putJson(state.store, backfillKey(backfill.id), backfill);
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
  if (backfill.activeRunIds.length === 0)
    endBackfill(state, backfill, backfill.next === undefined ? "finished" : "cancelled");
  return false;
}

export const advanceBackfills = (state: DagState): boolean =>
  !state.meta.paused &&
  !state.unfinishedStep &&
  state.meta.backfills.some((backfill) => backfill.state === "running" && step(state, backfill));
