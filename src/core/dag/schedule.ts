// Turning ticks into runs. What is due comes from the stored cursor, so it does not matter who asks, or how often.
import { tickRunId } from "../../engine/kernel/names.ts";
import type { Timetable } from "../../contract/spec.ts";
import { NEVER } from "../../engine/kernel/store.ts";
import { iso, plural } from "../../engine/kernel/values/text.ts";
import { firstQueued, runCap } from "./admission.ts";
import { raise } from "./alerts.ts";
import { createRun, unfinishedLiveRuns } from "./create-run.ts";
import { prefixes } from "./keys.ts";
import { wasRemoved } from "./removed-ticks.ts";
import { hasRoom } from "./residency.ts";
import { readHeader } from "./run-storage.ts";
import type { DagMeta, DagState } from "./state.ts";

/** How many runs catchup or a backfill has going at a time, when nothing else says. */
export const DEFAULT_BATCH_RUNS = 16;
/** The most ticks that one commit looks at. */
export const TICKS_PER_COMMIT = 200;

export type Cursor = NonNullable<DagMeta["schedule"]>;

export function moveCursor(state: DagState, schedule: Cursor, to: number): void {
  schedule.cursor = Math.max(schedule.cursor, to);
  schedule.next = state.spec?.timetable?.next(schedule.cursor);
  state.statusChanged();
}

export function recordSkipped(
  state: DagState,
  timetable: Timetable,
  schedule: Cursor,
  [from, lastMs]: [number, number],
  reason: string,
): number {
  // The first tick after a change of schedule stood for the time since the last run too.
  const firstMs = Math.min(from, timetable.next(schedule.joinFrom ?? from) ?? from);
  const count = timetable.count(firstMs, lastMs);
  state.outbox.add({ kind: "skippedTicks", dagId: state.dagId, firstMs, lastMs, count, reason });
  passTick(schedule, lastMs);
  return count;
}

function passTick(schedule: Cursor, tick: number): void {
  schedule.lastTick = tick;
  schedule.joinFrom = undefined;
}

export function skipTicks(
  state: DagState,
  timetable: Timetable,
  schedule: Cursor,
  range: [number, number],
  reason: string,
): void {
  const count = recordSkipped(state, timetable, schedule, range, reason);
  if (schedule.skipping) return;
  schedule.skipping = true;
  raise(
    state,
    "run_never_started",
    `DAG "${state.dagId}" skipped ${plural(count, "tick")} from ${iso(range[0])}: ${reason}`,
  );
}

const latestTick = (state: DagState, timetable: Timetable, first: number): number =>
  Math.max(first, timetable.previous(state.now + 1) ?? first);

/** Returns whether it made a run: a backfill may have got there first. */
function runTick(state: DagState, timetable: Timetable, schedule: Cursor, tick: number): boolean {
  const runId = tickRunId(tick);
  const intervalStart = schedule.joinFrom ?? timetable.previous(tick) ?? tick;
  passTick(schedule, tick);
  if (wasRemoved(state, tick) || readHeader(state, runId)) return false;
  createRun(state, { runId, trigger: "schedule", logicalDate: tick, intervalStart }, "{}");
  return true;
}

function runLatestTick(state: DagState, timetable: Timetable, schedule: Cursor, first: number): void {
  const tick = latestTick(state, timetable, first);
  if (tick > first) {
    const missed: [number, number] = [first, timetable.previous(tick) ?? first];
    skipTicks(state, timetable, schedule, missed, "The scheduler was not running, and catchup is off.");
  }
  const [blocker] = state.spec?.overlap === "skip" ? unfinishedLiveRuns(state) : [];
  if (blocker === undefined) {
    runTick(state, timetable, schedule, tick);
    schedule.skipping = undefined;
  } else {
    skipTicks(state, timetable, schedule, [tick, tick], `The run "${blocker}" had not finished (overlap: "skip").`);
  }
  moveCursor(state, schedule, tick);
}

function canCatchUp(state: DagState): boolean {
  const backfilling = state.meta.backfills.reduce((total, backfill) => total + backfill.activeRunIds.length, 0);
  const cap = runCap(state) === NEVER ? DEFAULT_BATCH_RUNS + backfilling : runCap(state);
  return state.runningCount < cap && hasRoom(state) && !firstQueued(state)?.[0].startsWith(`${prefixes.queued}0`);
}

/** Makes at most one run. */
export function runDueTick(state: DagState): boolean {
  const { schedule, paused } = state.meta;
  const timetable = state.spec?.timetable;
  if (!schedule || !timetable || paused) return false;
  for (let step = 0; schedule.next !== undefined && schedule.next <= state.now; step++) {
    const tick = schedule.next;
    if (!state.spec?.catchup) {
      runLatestTick(state, timetable, schedule, tick);
      return true;
    }
    state.unfinishedStep ||= step === TICKS_PER_COMMIT;
    if (step === TICKS_PER_COMMIT || !canCatchUp(state)) break;
    moveCursor(state, schedule, tick);
    if (runTick(state, timetable, schedule, tick)) return true;
  }
  return false;
}

export function nextTickAt({ meta }: DagState): number | undefined {
  return meta.paused ? undefined : meta.schedule?.next;
}

export function unpause(state: DagState, actor: string): void {
  const { meta, spec } = state;
  meta.paused = undefined;
  meta.failedRunsInARow = 0;
  state.audit(actor, "dag.unpause", "Unpaused");
  state.statusChanged();
  const first = meta.schedule?.next ?? NEVER;
  if (!meta.schedule || !spec?.timetable || spec.catchup || first > state.now) return;
  const missed: [number, number] = [first, latestTick(state, spec.timetable, first)];
  recordSkipped(state, spec.timetable, meta.schedule, missed, "The DAG was paused.");
  moveCursor(state, meta.schedule, state.now);
}
