// What a deploy does to the schedule's cursor.
import type { Timetable } from "../../../contract/spec.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { addBackfill, fitToSchedule, newBackfill, tickAfter } from "../backfills/progress.ts";
import { workFor } from "../backfills/work.ts";
import type { Backfill } from "../books/backfills.ts";
import type { Cursor } from "../books/ticks.ts";
import type { Dag } from "../dag.ts";
import { latestTickRun } from "../storage/tick-runs.ts";
import { recordSkipped, skipTicks } from "./schedule.ts";

const OWN_ACTOR = "bide";

/** A signature is the pattern, then "except" and a digest if dates are left out, then "start..end". */
function readSignature(signature: string): { pattern: string; except?: string; startMs: number } {
  const [, pattern = "", except, start] = /^(.*?)(?: except (\S+))? (-?\d*)\.\.-?\d*$/.exec(signature) ?? [];
  return { pattern, except, startMs: start ? Number(start) : NEVER };
}

/** The new ticks count from the deploy, and the first of them takes over all the time since the last run. */
function changeTicks(dag: Dag, { next = NEVER }: Cursor, lastTick: number, seenAt: number): void {
  const timetable = dag.spec?.timetable;
  const joinFrom = Math.max(lastTick, latestTickRun(dag, dag.now) ?? lastTick);
  if (timetable && joinFrom > lastTick) {
    const reason = "The schedule changed before catchup had got this far. A backfill runs what has not run.";
    skipTicks(dag, timetable, [lastTick + 1, joinFrom], reason);
  }
  dag.ticks.change({ joinFrom });
  // If no tick is still to come, the last one takes over what catchup still owed.
  const owes = dag.spec?.catchup && next <= seenAt && timetable?.next(seenAt) === undefined;
  const from = owes ? (timetable?.previous(seenAt + 1) ?? seenAt) - 1 : seenAt;
  dag.ticks.moveTo(Math.max(from, joinFrom));
}

/** Only the dates have changed, or nothing has run yet. It does not reach back, except to a tick that was missed. */
function keepTicks(dag: Dag, { cursor, lastTick, next = NEVER }: Cursor, seenAt: number): void {
  const timetable = dag.spec?.timetable;
  const catchesUp = dag.spec?.catchup && (lastTick !== undefined || timetable?.startMs !== undefined);
  const to = catchesUp ? cursor : Math.min(seenAt, next - 1);
  const first = timetable?.next(cursor) ?? NEVER;
  if (timetable && lastTick !== undefined && first <= to) {
    recordSkipped(
      dag,
      timetable,
      [first, timetable.previous(to + 1) ?? first],
      "The schedule had ended, and catchup is off.",
    );
  }
  dag.ticks.moveTo(to);
}

/**
 * Whether the runs still join after a change to `except`. They do not if it frees a tick that has gone by, whose time
 * the next run was to cover, and may not if a backfill has run ahead of the cursor.
 */
function stillJoins(dag: Dag, { cursor, next = NEVER }: Cursor, lastTick: number, seenAt: number): boolean {
  const goneBy = Math.max(cursor, Math.min(seenAt, next - 1));
  return (
    (dag.spec?.timetable?.next(lastTick) ?? NEVER) > goneBy && (latestTickRun(dag, dag.now) ?? lastTick) <= lastTick
  );
}

/** A backfill under way would else run the tick that it had come to, on a date that is now left out. */
function leaveOutDates(timetable: Timetable, backfill: Backfill): void {
  const { next, to, doneTo = NEVER, skipped, succeeded, failed, activeRunIds } = backfill;
  if (next === undefined) return;
  const after = Math.min(doneTo, next - 1);
  backfill.next = tickAfter(timetable, after, to);
  backfill.total = skipped + succeeded + failed + activeRunIds.length + timetable.count(after + 1, to);
}

/** If the first runs had other ticks than today's, the tick that follows the added ones has a part to fill too. */
function endOfAddedTicks(dag: Dag, timetable: Timetable, oldStartMs: number): number {
  const next = oldStartMs === NEVER ? undefined : timetable.next(oldStartMs - 1);
  const [gap] = next === undefined ? [] : workFor(dag, timetable, next, { reprocess: "none" });
  return Math.min(gap && next !== undefined ? next : oldStartMs - 1, dag.ticks.position?.cursor ?? NEVER);
}

/** Takes note of a schedule that is new, changed or removed. `seenAt` is from when a new one counts. */
export function syncSchedule(dag: Dag, seenAt: number = dag.now): void {
  const { ticks, spec } = dag;
  const timetable = spec?.timetable;
  const signature = timetable?.signature ?? "";
  const before = ticks.position;
  if (signature === (before?.signature ?? "")) return;
  const startMs = spec?.catchup ? timetable?.startMs : undefined;
  if (!before) {
    ticks.change({ signature });
    return ticks.moveTo(startMs === undefined ? seenAt : startMs - 1);
  }

  const old = readSignature(before.signature);
  // It may have stood just before a startDate that has not come. Format 1 did not store the last tick.
  const cursor = before.cursor > dag.now ? seenAt : before.cursor;
  const hasTicked = before.lastTick !== undefined;
  const position = ticks.change({ signature, cursor, lastTick: before.lastTick ?? latestTickRun(dag, cursor) });
  const { lastTick, joinFrom } = position;
  const { pattern, except } = readSignature(signature);
  const hasSameTicks = (last: number): boolean =>
    old.pattern === pattern &&
    joinFrom === undefined &&
    timetable?.previous(last + 1) === last &&
    (old.except === except || !hasTicked || stillJoins(dag, position, last, seenAt));
  if (lastTick === undefined || hasSameTicks(lastTick)) keepTicks(dag, position, seenAt);
  else changeTicks(dag, position, lastTick, seenAt);

  if (!timetable) return;
  for (const backfill of dag.backfills.unfinished) {
    if (old.except !== except) leaveOutDates(timetable, backfill);
    fitToSchedule(
      timetable,
      backfill,
      backfill.createdBy === OWN_ACTOR ? endOfAddedTicks(dag, timetable, backfill.to + 1) : backfill.to,
    );
  }
  // The cursor only moves forward, so the ticks that an earlier startDate adds are a backfill's.
  if (startMs === undefined || (timetable.next(startMs - 1) ?? NEVER) >= old.startMs) return;
  const range = { fromMs: startMs, toMs: endOfAddedTicks(dag, timetable, old.startMs) };
  const backfill = newBackfill(dag, timetable, { ...range, reprocess: "none", actor: OWN_ACTOR });
  if (backfill) addBackfill(dag, backfill);
}
