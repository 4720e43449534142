// What a deploy does to the schedule's cursor.
import type { Timetable } from "../../contract/spec.ts";
import { NEVER } from "../../engine/kernel/store.ts";
import { workFor } from "./backfill-work.ts";
import { addBackfill, newBackfill, retickIfWaiting } from "./backfill.ts";
import { type Cursor, moveCursor, recordSkipped, skipTicks } from "./schedule.ts";
import type { DagState } from "./state.ts";
import { latestTickRun } from "./tick-runs.ts";

const OWN_ACTOR = "bide";

/** A signature is the pattern, then "start..end". */
function readSignature(signature: string): { pattern: string; startMs: number } {
  const [, pattern = "", start] = /^(.*) (-?\d*)\.\.-?\d*$/.exec(signature) ?? [];
  return { pattern, startMs: start ? Number(start) : NEVER };
}

/** The new ticks count from the deploy, and the first of them takes over all the time since the last run. */
function changeTicks(state: DagState, schedule: Cursor, lastTick: number, seenAt: number): void {
  const timetable = state.spec?.timetable;
  const joinFrom = Math.max(lastTick, latestTickRun(state, state.now) ?? lastTick);
  if (timetable && joinFrom > lastTick) {
    const reason = "The schedule changed before catchup had got this far. A backfill runs what has not run.";
    skipTicks(state, timetable, schedule, [lastTick + 1, joinFrom], reason);
  }
  schedule.joinFrom = joinFrom;
  // If no tick is still to come, the last one takes over what catchup still owed.
  const owes = state.spec?.catchup && (schedule.next ?? NEVER) <= seenAt && timetable?.next(seenAt) === undefined;
  const from = owes ? (timetable?.previous(seenAt + 1) ?? seenAt) - 1 : seenAt;
  moveCursor(state, schedule, Math.max(from, joinFrom));
}

/** Only the dates have changed, or nothing has run yet. It does not reach back, except to a tick that was missed. */
function keepTicks(state: DagState, schedule: Cursor, timetable: Timetable | undefined, seenAt: number): void {
  const catchesUp = state.spec?.catchup && (schedule.lastTick !== undefined || timetable?.startMs !== undefined);
  const to = catchesUp ? schedule.cursor : Math.min(seenAt, (schedule.next ?? NEVER) - 1);
  const first = timetable?.next(schedule.cursor) ?? NEVER;
  if (timetable && schedule.lastTick !== undefined && first <= to) {
    const range: [number, number] = [first, timetable.previous(to + 1) ?? first];
    recordSkipped(state, timetable, schedule, range, "The schedule had ended, and catchup is off.");
  }
  moveCursor(state, schedule, to);
}

/** If the first runs had other ticks than today's, the tick that follows the added ones has a part to fill too. */
function endOfAddedTicks(state: DagState, timetable: Timetable, oldStartMs: number): number {
  const next = oldStartMs === NEVER ? undefined : timetable.next(oldStartMs - 1);
  if (next === undefined) return oldStartMs - 1;
  const [gap] = workFor(state, timetable, next, { reprocess: "none" });
  return gap ? next : oldStartMs - 1;
}

/** Takes note of a schedule that is new, changed or removed. `seenAt` is from when a new one counts. */
export function syncSchedule(state: DagState, seenAt: number = state.now): void {
  const { meta, spec } = state;
  const timetable = spec?.timetable;
  const signature = timetable?.signature ?? "";
  if (signature === (meta.schedule?.signature ?? "")) return;
  const startMs = spec?.catchup ? timetable?.startMs : undefined;
  if (!meta.schedule) {
    meta.schedule = { signature, cursor: startMs === undefined ? seenAt : startMs - 1 };
    return moveCursor(state, meta.schedule, meta.schedule.cursor);
  }

  const { schedule } = meta;
  const old = readSignature(schedule.signature);
  schedule.signature = signature;
  // It stood just before a startDate that has not come.
  if (schedule.cursor > state.now) schedule.cursor = seenAt;
  // Format 1 did not store the last tick.
  const lastTick = (schedule.lastTick ??= latestTickRun(state, schedule.cursor));
  const hasSameTicks = old.pattern === readSignature(signature).pattern && schedule.joinFrom === undefined;
  if (lastTick === undefined || (hasSameTicks && timetable?.previous(lastTick + 1) === lastTick)) {
    keepTicks(state, schedule, timetable, seenAt);
  } else changeTicks(state, schedule, lastTick, seenAt);

  if (!timetable) return;
  for (const backfill of meta.backfills.filter(({ createdBy }) => createdBy === OWN_ACTOR)) {
    backfill.to = Math.min(endOfAddedTicks(state, timetable, backfill.to + 1), schedule.cursor);
  }
  for (const backfill of meta.backfills) retickIfWaiting(timetable, backfill);

  // The cursor only moves forward, so the ticks that an earlier startDate adds are a backfill's.
  if (startMs === undefined || (timetable.next(startMs - 1) ?? NEVER) >= old.startMs) return;
  const range = { fromMs: startMs, toMs: Math.min(endOfAddedTicks(state, timetable, old.startMs), schedule.cursor) };
  const backfill = newBackfill(state, timetable, { ...range, reprocess: "none", actor: OWN_ACTOR });
  if (backfill) addBackfill(state, backfill);
}
