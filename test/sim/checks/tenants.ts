// Runs keep to their `runAt`, a debounce runs the latest, and a key that is idle holds nothing.
import type { FinalRun } from "../ending.ts";
import type { DagPlan } from "../plan.ts";
import type { World } from "../world.ts";

/** An object has rows with these prefixes only for keys, and runs, that have something under way. */
const ROWS_OF_KEYS = "queued later debounced running ring seat behind share shareDue line lines place slot".split(" ");
const LONGEST_DEBOUNCE = 10;

const replacerOf = ({ view }: FinalRun) =>
  /^Replaced by the run "(.+)" \((?:debounce|overlap.*)\)\.$/.exec(view.note ?? "")?.[1];
const arrivalOf = ({ view }: FinalRun) =>
  Math.max(Date.parse(view.createdAt), Date.parse(view.runAt ?? view.createdAt));

function checkReplacements(world: World, dag: DagPlan, runs: FinalRun[]): void {
  for (const run of runs) {
    const by = runs.find(({ view }) => view.runId === replacerOf(run));
    if (!by || world.witness.mayBeRemoved(by.key)) continue;
    const isDebounce = run.view.note!.includes("debounce");
    if ((dag.hasKey || isDebounce) && by.view.key !== run.view.key)
      world.violate("keys", `${run.key} was replaced by ${by.key}, which has another key.`);
    // A late alarm can let in a run with a `runAt` after one that came later.
    if (isDebounce && by.runSeq < run.runSeq && by.view.runAt === null)
      world.violate("keys", `${run.key} was replaced by ${by.key}, which is older.`);
  }
}

function checkDebounce(world: World, quietMs: number, runs: FinalRun[]): void {
  const live = runs.filter(({ view, untouched }) => untouched && view.backfillId === null);
  for (const run of live.filter(({ view }) => view.startedAt !== null)) {
    const startMs = Date.parse(run.view.startedAt!);
    const ofKey = live.filter(({ view }) => view.key === run.view.key && !view.note?.includes("threw"));
    const earliestMs = Math.min(...runs.map(arrivalOf)) + LONGEST_DEBOUNCE * quietMs;
    const dueMs = Math.min(arrivalOf(run) + quietMs, earliestMs);
    if (startMs < dueMs && !world.witness.doomedRuns.size && !world.plan.retention)
      world.violate("keys", `${run.key} started ${dueMs - startMs} ms before its debounce was over.`);
    const later = ofKey.find((other) => other.runSeq > run.runSeq && !other.view.runAt && arrivalOf(other) < dueMs);
    if (later && !run.view.runAt && !world.witness.doomedRuns.size && !world.plan.retention)
      world.violate("keys", `${run.key} ran, though ${later.key} came within its debounce.`);
  }
}

export function checkTenants(world: World, runs: FinalRun[]): void {
  for (const { key, view } of runs) {
    if (view.runAt !== null && view.startedAt !== null && view.startedAt < view.runAt)
      world.violate("keys", `${key} started at ${view.startedAt}, before its runAt of ${view.runAt}.`);
  }
  for (const dag of world.witness.tenancyChanged ? [] : world.plan.dags) {
    const own = runs.filter((run) => run.dag === dag);
    checkReplacements(world, dag, own);
    if (dag.debounce) checkDebounce(world, dag.debounce * 1000, own);
  }
}

/** For when all runs have ended. */
export function checkIdleKeys(world: World): void {
  const { dag, task } = world.platform.objects;
  for (const [name, { store }] of [...dag, ...task]) {
    const [left] = ROWS_OF_KEYS.flatMap((prefix) => store.list({ prefix: `${prefix}/`, limit: 1 }));
    if (left) world.violate("idle", `${name} has nothing to do, and keeps the row ${JSON.stringify(left)}.`);
  }
}
