// What every commit does after its own event: follow the consequences, call for consumers, save, and find the next wake-up.
import { NEVER } from "../kernel/storage/store.ts";
import { advanceBackfills } from "./backfills/progress.ts";
import type { Dag } from "./dag.ts";
import { dispatch, serveStandbys } from "./delivery/dispatch.ts";
import { checkInvariants } from "./invariants.ts";
import { makeRoom } from "./memory/eviction.ts";
import { refileRun, startNextRun, upgradeKeyList } from "./runs/admission.ts";
import { completeRun } from "./runs/ending.ts";
import { prune } from "./runs/removal.ts";
import { assetRunDueAt, runOnAssets } from "./starts/assets.ts";
import { completeTraits, releaseDueRun } from "./starts/create-run.ts";
import { syncSchedule } from "./starts/schedule-change.ts";
import { runDueTick } from "./starts/schedule.ts";
import { watchSpace } from "./starts/space.ts";
import { evaluate } from "./tasks/activation.ts";
import { mapNextWaiting } from "./tasks/mapping.ts";
import { fillSlots } from "./tasks/move.ts";
import { fireTimers } from "./waits/due.ts";
import { fireBackstops, freeFromDroppedPast } from "./waits/stranded.ts";

/** The most runs that one commit makes or starts by itself. */
const STARTS_PER_COMMIT = 1_000;

function followConsequences(dag: Dag): void {
  const { toEvaluate, mayBeStuck } = dag.commit;
  for (const task of toEvaluate) {
    toEvaluate.delete(task);
    const { run } = task;
    if (run.header.state !== "running") continue;
    evaluate(dag, task);
    if (run.unfinishedTasks === 0) completeRun(dag, run);
    else if (dag.dependsOnPast) mayBeStuck.add(run);
  }
  fillSlots(dag);
}

/** One step at a time, since each changes how much room is left. Ticks come first, and live runs before backfills. */
const startSomething = (dag: Dag): boolean =>
  upgradeKeyList(dag) ||
  refileRun(dag) ||
  runDueTick(dag) ||
  releaseDueRun(dag) ||
  runOnAssets(dag) ||
  mapNextWaiting(dag) ||
  completeTraits(dag) ||
  startNextRun(dag) ||
  advanceBackfills(dag);

/** Does all that is due, and all that follows from it. */
export function advance(dag: Dag): void {
  syncSchedule(dag);
  fireTimers(dag);
  followConsequences(dag);
  for (let starts = 0; startSomething(dag); starts++) {
    followConsequences(dag);
    if (starts === STARTS_PER_COMMIT) return dag.commit.leaveRest();
  }
}

/** Returns when the object must wake next. */
export function settle(dag: Dag): number {
  const { runs, ticks, now } = dag;
  prune(dag);
  watchSpace(dag);
  fireBackstops(dag);
  freeFromDroppedPast(dag);
  advance(dag);
  serveStandbys(dag);
  // A claim can fail a task that it cannot hand out, which can end its run.
  if (dag.commit.effects.handoffs.length > 0) advance(dag);
  makeRoom(dag);
  dag.notices.save();
  dag.lessons.save("vital");
  runs.save();
  const lookAgainAt = dispatch(dag);
  dag.saveOutboxAndMeta();

  // A tick that is past is one that catchup has no slot for, and the run that frees one comes with its own commit.
  const tickAt = ticks.nextAt !== undefined && ticks.nextAt > now ? ticks.nextAt : NEVER;
  const ownTimers = [runs.timers, dag.queue, dag.slots, dag.backstops, dag.retention].map(({ dueAt }) => dueAt);
  const wakeAt = Math.min(
    dag.commit.hasMore ? now : NEVER,
    lookAgainAt,
    tickAt,
    assetRunDueAt(dag),
    dag.outbox.sendAt,
    ...ownTimers,
  );
  runs.dropCopies();
  if (dag.settings.invariants) checkInvariants(dag, wakeAt);
  return wakeAt;
}
