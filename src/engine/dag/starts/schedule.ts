// Turning ticks into runs. What is due comes from the stored cursor, so it does not matter who asks, or how often.
import type { Timetable } from "../../../contract/spec.ts";
import { isRunFinished } from "../../../contract/states.ts";
import { tickRunId } from "../../kernel/names.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { iso, plural } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import { raise } from "../delivery/alerts.ts";
import { ON_TIME_MS } from "../model/run.ts";
import { hasRoom, runCap } from "../runs/admission.ts";
import { createRun, draftRun, rivalsOf, type Draft } from "./create-run.ts";
import { whyFull } from "./space.ts";

/** How many runs catchup or a backfill has going at a time, when nothing else says. */
export const DEFAULT_BATCH_RUNS = 16;

type Span = [fromMs: number, toMs: number];

/** Returns how many ticks it has listed as skipped. */
export function recordSkipped(dag: Dag, timetable: Timetable, [from, lastMs]: Span, reason: string): number {
  // The first tick after a change of schedule stood for the time since the last run too.
  const firstMs = Math.min(from, timetable.next(dag.ticks.position?.joinFrom ?? from) ?? from);
  const count = timetable.count(firstMs, lastMs);
  dag.outbox.add({ kind: "skippedTicks", dagId: dag.id, firstMs, lastMs, count, reason });
  dag.ticks.pass(lastMs);
  return count;
}

export function skipTicks(dag: Dag, timetable: Timetable, span: Span, reason: string): void {
  const count = recordSkipped(dag, timetable, span, reason);
  if (dag.ticks.position?.skipping) return;
  dag.ticks.change({ skipping: true });
  raise(dag, "run_never_started", `DAG "${dag.id}" skipped ${plural(count, "tick")} from ${iso(span[0])}: ${reason}`);
}

const latestTick = (dag: Dag, timetable: Timetable, first: number): number =>
  Math.max(first, timetable.previous(dag.now + 1) ?? first);

const draftTick = (dag: Dag, tick: number, intervalStart?: number): Draft =>
  draftRun(dag, { runId: tickRunId(tick), trigger: "schedule", logicalDate: tick, intervalStart }, "{}");

const keyOfTick = (dag: Dag, tick: number): string | undefined =>
  dag.spec?.hasKey ? draftTick(dag, tick).origin.key : undefined;

/** Returns whether it made a run: a backfill may have got there first. */
function runTick(dag: Dag, timetable: Timetable, tick: number, isPunctual: boolean): boolean {
  const runId = tickRunId(tick);
  const intervalStart = dag.ticks.position?.joinFrom ?? timetable.previous(tick) ?? tick;
  dag.ticks.pass(tick);
  if (dag.ticks.wasRemoved(tick) || dag.runs.header(runId)) return false;
  createRun(dag, draftTick(dag, tick, intervalStart), isPunctual);
  return true;
}

function runLatestTick(dag: Dag, timetable: Timetable, first: number): void {
  const tick = latestTick(dag, timetable, first);
  if (tick > first) {
    skipTicks(
      dag,
      timetable,
      [first, timetable.previous(tick) ?? first],
      "The scheduler was not running, and catchup is off.",
    );
  }
  const [blocker] = dag.spec?.overlap === "skip" ? rivalsOf(dag, keyOfTick(dag, tick)) : [];
  if (dag.space.isFull) skipTicks(dag, timetable, [tick, tick], whyFull(dag));
  else if (blocker === undefined) {
    runTick(dag, timetable, tick, true);
    dag.ticks.change({ skipping: undefined });
  } else skipTicks(dag, timetable, [tick, tick], `The run "${blocker}" had not finished (overlap: "skip").`);
  dag.ticks.moveTo(tick);
}

/** Among keys, one tick at a time joins the queue however long that is. It would never get a turn otherwise. */
function isOwedTurn({ spec, runs }: Dag, tick: number): boolean {
  if (!spec?.hasKey) return false;
  const previous = spec.timetable?.previous(tick);
  const state = previous === undefined ? undefined : runs.header(tickRunId(previous))?.state;
  return state === undefined || isRunFinished(state);
}

function canCatchUp(dag: Dag, tick: number): boolean {
  if (isOwedTurn(dag, tick)) return true;
  const backfilling = dag.backfills.unfinished.reduce((total, backfill) => total + backfill.activeRunIds.length, 0);
  const cap = runCap(dag) === NEVER ? DEFAULT_BATCH_RUNS + backfilling : runCap(dag);
  if (dag.runs.runningCount >= cap || dag.queue.first()?.isBackfill === false) return false;
  const key = keyOfTick(dag, tick);
  return (key === undefined || dag.queue.hasSlot(key)) && hasRoom(dag, false);
}

/** Makes at most one run. */
export function runDueTick(dag: Dag): boolean {
  const { ticks, now } = dag;
  const timetable = dag.spec?.timetable;
  for (let step = 0; timetable && ticks.nextAt !== undefined && ticks.nextAt <= now; step++) {
    const tick = ticks.nextAt;
    if (!dag.spec?.catchup) {
      runLatestTick(dag, timetable, tick);
      return true;
    }
    if (dag.space.isFull) break;
    if (step === dag.sizes.ticksPerCommit) dag.commit.leaveRest();
    // The latest tick, at its time, has nothing to catch up.
    const isPunctual = runCap(dag) === NEVER && now - tick < ON_TIME_MS && (timetable.next(tick) ?? NEVER) > now;
    if (step === dag.sizes.ticksPerCommit || !(isPunctual || canCatchUp(dag, tick))) break;
    ticks.moveTo(tick);
    if (runTick(dag, timetable, tick, isPunctual)) return true;
  }
  return false;
}

export function unpause(dag: Dag, actor: string): void {
  const { spec, ticks, now } = dag;
  dag.standing.unpause();
  dag.audit(actor, "dag.unpause", "Unpaused");
  const first = ticks.nextAt ?? NEVER;
  if (!spec?.timetable || spec.catchup || first > now) return;
  recordSkipped(dag, spec.timetable, [first, latestTick(dag, spec.timetable, first)], "The DAG was paused.");
  ticks.moveTo(now);
}
