// An accepted run finishes, and there is one run for each tick, run id or delivery.
import { tickRunId } from "../../../src/engine/kernel/names.ts";
import type { Runtime } from "../../../src/engine/kernel/runtime.ts";
import { isRunFinished, isTaskFinished } from "../../../src/contract/states.ts";
import type { FinalRun } from "../ending.ts";
import { ticksOf } from "../plan.ts";
import { runKey } from "../witness.ts";
import type { World } from "../world.ts";

export function checkRunsFinish(world: World, runs: FinalRun[]): void {
  const { acceptedRuns } = world.witness;
  for (const key of acceptedRuns.keys()) {
    if (!world.witness.mayBeRemoved(key) && !runs.some((run) => run.key === key)) {
      world.violate("runs-finish", `${key} was accepted and is gone.`);
    }
  }
  for (const { key, view, instances } of runs) {
    const unfinished = instances.filter((instance) => !isTaskFinished(instance.state));
    if (isRunFinished(view.state) && unfinished.length === 0) continue;
    const waits = unfinished.map((each) => `${each.key} is ${each.state} (${each.waitingOn?.reason})`);
    world.violate("runs-finish", `${key} is ${view.state}. ${view.waitingOn?.reason ?? ""} ${waits.join("; ")}`);
  }
}

export async function checkBackfillsFinish(world: World, client: Runtime): Promise<void> {
  for (const { id } of world.plan.dags) {
    for (const backfill of (await client.callDag(id, "listBackfills", { limit: 100 })).items) {
      const { state, total, skipped, succeeded, failed } = backfill;
      if (state === "cancelled" || (state === "finished" && skipped + succeeded + failed === total)) continue;
      world.violate("runs-finish", `A backfill has not dealt with each tick once: ${JSON.stringify(backfill)}`);
    }
  }
}

export function checkOneRun(world: World, runs: FinalRun[]): void {
  const { acceptedRuns, runRecords } = world.witness;
  for (const [key, created] of acceptedRuns) {
    if (created > 1 && !world.witness.mayBeRemoved(key))
      world.violate("one-run", `${key} was created ${created} times.`);
  }
  const recordsByRun = Map.groupBy(runRecords, (record) => runKey(record.dagId, record.summary.runId));
  for (const [key, records] of recordsByRun) {
    const mayBeRemade =
      world.witness.mayBeRemoved(key) && (acceptedRuns.has(key) || world.witness.backfilledDags.has(records[0]!.dagId));
    if (!mayBeRemade && new Set(records.map((record) => record.runSeq)).size > 1) {
      world.violate("one-run", `${key} is the id of two runs.`);
    }
  }
  for (const dag of world.plan.dags) {
    const ticks = ticksOf(dag);
    for (const { key, view } of runs.filter((run) => run.dag === dag)) {
      const tickMs = Date.parse(view.logicalDate);
      if (view.trigger === "schedule" && (!ticks.includes(tickMs) || view.runId !== tickRunId(tickMs))) {
        world.violate("one-run", `${key} belongs to no tick.`);
      }
    }
    for (const tickMs of dag.catchup ? ticks : []) {
      const key = runKey(dag.id, tickRunId(tickMs));
      if (!recordsByRun.has(key) && !world.witness.mayBeRemoved(key))
        world.violate("one-run", `Catchup never made ${key}.`);
    }
  }
}
