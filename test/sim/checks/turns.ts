// No key starves: while one has work ready, another of the same rank is served a bounded number of times, and no lower rank is.
import { defaultSizes } from "../../../src/contract/sizes.ts";
import type { FinalRun } from "../ending.ts";
import { keyCapOf, steadyDags } from "../tenants.ts";
import type { DagPlan } from "../plan.ts";
import type { Parking } from "../witness.ts";
import type { World } from "../world.ts";

function checkRunTurns(world: World, dag: DagPlan, runs: FinalRun[]): void {
  const spans = runs.map(({ key: id, view }) => ({
    id,
    ...view,
    leftMs: Date.parse(view.startedAt ?? view.endedAt!),
    endMs: Date.parse(view.endedAt!),
  }));
  for (const waiter of spans.filter(({ runAt, backfillId }) => runAt === null && backfillId === null)) {
    // From then on its key has a slot, and no run of that key leaves the queue before it.
    const own = spans.filter((other) => other !== waiter && other.key === waiter.key);
    const ownMoves = own.flatMap(({ leftMs, endMs }) => (keyCapOf(dag) < Infinity ? [leftMs, endMs] : [leftMs]));
    const fromMs = Math.max(Date.parse(waiter.createdAt), ...ownMoves.filter((atMs) => atMs <= waiter.leftMs));
    const running = own.filter(({ leftMs, endMs }) => leftMs <= fromMs && endMs > fromMs);
    if (running.length >= keyCapOf(dag)) continue;
    // With no cap, a tick's run starts at its time.
    const served = spans
      .filter(({ startedAt, leftMs }) => startedAt !== null && leftMs > fromMs && leftMs < waiter.leftMs)
      .filter(({ trigger }) => trigger !== "schedule" || dag.maxActiveRuns !== undefined);
    const lower = served.find(({ priority, backfillId }) => priority < waiter.priority || backfillId !== null);
    if (lower) world.violate("keys", `${lower.id} went before ${waiter.id}, which ranks higher.`);
    const equals = served.filter(({ priority }) => priority === waiter.priority);
    // A run of its own key that ranks higher keeps it from its seat.
    if (own.some(({ priority, leftMs }) => priority > waiter.priority && leftMs > fromMs)) continue;
    for (const [key, turns] of Map.groupBy(equals, (each) => each.key)) {
      if (turns.length > 1)
        world.violate("keys", `The key ${key} had ${turns.length} turns while ${waiter.id} waited.`);
    }
  }
}

function expectFew<Served>(world: World, what: string, most: number, served: Map<unknown, Served[]>): void {
  for (const [key, { length }] of served)
    if (length > most) world.violate("keys", `The key ${String(key)} was served ${length} times while ${what}.`);
}

/** For `concurrency` and consumers. The first task of a run is ready as the run starts. */
function checkLeaseTurns(world: World, { tasks: [first] }: DagPlan, runs: FinalRun[]): void {
  const leasesOf = (key: string) => world.witness.leases.get(key) ?? [];
  const firsts = runs.flatMap((run) =>
    leasesOf(`${run.key}/t0/-1`)
      .slice(0, 1)
      .map((lease) => ({ ...run, ...lease })),
  );
  for (const { key, view, step, atMs } of firsts.filter((run) => run.untouched && run.view.backfillId === null)) {
    const fromMs = Date.parse(view.startedAt!);
    const isMeanwhile = (lease: { step: number; atMs: number }) => lease.atMs > fromMs && lease.step < step;
    const own = runs.filter((run) => run.view.key === view.key);
    const ownTurns =
      own.flatMap(({ instances }) => instances.flatMap((instance) => leasesOf(instance.key))).filter(isMeanwhile)
        .length +
      own.filter(
        (run) => !run.untouched || (Date.parse(run.view.endedAt!) >= fromMs && Date.parse(run.view.endedAt!) <= atMs),
      ).length;
    const others = firsts.filter(
      (run) => isMeanwhile(run) && run.view.key !== view.key && run.view.priority === view.priority,
    );
    // Those that already had a slot go too.
    const most = ownTurns + 1 + (first!.concurrency ?? 0);
    expectFew(
      world,
      `${key} waited for its first lease`,
      most,
      Map.groupBy(others, (run) => run.view.key),
    );
  }
}

function checkPoolTurns(world: World): void {
  const keyed = [...world.witness.parkings.values()].filter(({ runKey }) => runKey !== undefined);
  const lineOf = ({ dagId, poolKey, priority, backfill }: Parking) =>
    JSON.stringify([dagId, poolKey, priority, backfill]);
  for (const line of Map.groupBy(keyed, lineOf).values()) {
    for (const { runId, taskId, runKey, step, wokenAtStep: until = 0 } of line) {
      const own = keyed.filter(
        (other) => other.runKey === runKey && other.step < until && (other.wokenAtStep ?? Infinity) > step,
      );
      const others = line.filter(
        ({ wokenAtStep = 0, runKey: key }) => key !== runKey && wokenAtStep > step && wokenAtStep < until,
      );
      // The wake-ups of those that already had a slot may be under way.
      const most = own.length + world.plan.pool.slots;
      expectFew(
        world,
        `${runId}/${taskId} was parked`,
        most,
        Map.groupBy(others, (other) => other.runKey),
      );
    }
  }
}

export function checkTurns(world: World, runs: FinalRun[]): void {
  checkPoolTurns(world);
  if (world.plan.retention || world.witness.doomedRuns.size > 0) return;
  for (const dag of steadyDags(world).filter(({ hasKey }) => hasKey)) {
    const own = runs.filter((run) => run.dag === dag);
    if (!dag.debounce && own.every(({ untouched }) => untouched)) checkRunTurns(world, dag, own);
    // Runs that a full memory has set aside come back by their age.
    if (world.platform.definitions.settings.sizes.memory === defaultSizes.memory) checkLeaseTurns(world, dag, own);
  }
}
