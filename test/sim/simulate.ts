// One seed: a storm of faults, then calm, in which everything must finish, and then the checks.
import { isTaskFinished } from "../../src/contract/states.ts";
import { poolObjectName, SYSTEM_DAG } from "../../src/engine/kernel/names.ts";
import type { Runtime } from "../../src/engine/kernel/runtime.ts";
import { checkCaps } from "./checks/caps.ts";
import { checkCircuits } from "./checks/circuits.ts";
import { checkGraphOrder } from "./checks/graph.ts";
import { checkGuardsAtRest } from "./checks/guards.ts";
import { checkIdleWritesNothing, checkNoIdleReservation } from "./checks/idle.ts";
import { checkHistory } from "./checks/history.ts";
import { checkNotifications } from "./checks/notifications.ts";
import { checkReschedules } from "./checks/reschedules.ts";
import { checkResults } from "./checks/results.ts";
import { checkBackfillsFinish, checkOneRun, checkRunsFinish } from "./checks/runs.ts";
import { checkIdleKeys, checkTenants } from "./checks/tenants.ts";
import { checkTurns } from "./checks/turns.ts";
import { isRightlyBlocked, readRuns, type FinalRun } from "./ending.ts";
import { Operator } from "./operator.ts";
import { POOL, START_MS, STORM_MS } from "./plan.ts";
import type { SeedResult } from "./stage.ts";
import { addTenants } from "./tenants.ts";
import { definePlan } from "./workload.ts";
import { World } from "./world.ts";

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
/** Longer than history can be down, and than any backoff. */
const REST_MS = 180 * MINUTE_MS;

/** A run that began before a deploy added `dependsOnPast` is passed over, so the one to wait for can lie further back. */
const waitsForFailure = ({ dag, instances }: FinalRun, runs: FinalRun[]): boolean =>
  instances.some(({ taskId, waitingOn }) => {
    const named = runs.find((run) => run.dag === dag && waitingOn?.reason.endsWith(`run "${run.view.runId}".`));
    const past = named?.instances.find((each) => each.taskId === taskId && each.mapIndex === -1);
    return waitingOn?.kind === "past" && past !== undefined && isTaskFinished(past.state) && past.state !== "success";
  });

class Simulation {
  readonly world: World;
  readonly #client: Runtime;
  /** Its calls take no time, so they need no one to turn the clock. */
  readonly #inspector: Runtime;

  constructor(seed: number, tracing: boolean) {
    this.world = new World(seed, tracing);
    if (addTenants(this.world.plan, seed)) this.world.platform.definitions = definePlan(this.world, this.world.plan);
    this.#client = this.world.platform.client("operator");
    this.#inspector = this.world.platform.observer();
  }

  async run(): Promise<FinalRun[]> {
    const { world } = this;
    world.trace(JSON.stringify(world.plan));
    new Operator(world, this.#client).schedule();
    // Three more minutes let late calls and messages land, and the minute trigger revive what was dropped.
    for (let atMs = 0; atMs < STORM_MS + 3 * MINUTE_MS; atMs += MINUTE_MS) {
      world.clock.setTimer(atMs, () => this.#minuteTrigger());
    }
    for (let atMs = 0; atMs < 10 * MINUTE_MS; atMs += 20_000)
      world.clock.setTimer(atMs, () => checkNoIdleReservation(world));
    await world.runUntil(START_MS + STORM_MS);
    world.faults.active = false;
    world.trace("The faults stop.");
    const runs = await this.#finish();
    await this.#check(runs);
    return runs;
  }

  #minuteTrigger(): void {
    const { faults, plan, clock } = this.world;
    if (faults.strikes("cronMissed")) return;
    const dagIds = [...plan.dags.map(({ id }) => id), SYSTEM_DAG];
    for (const dagId of faults.strikes("cronDoubled") ? [...dagIds, ...dagIds] : dagIds) {
      this.#client.callDag(dagId, "visit", { tickMs: clock.nowMs }).catch(() => {});
    }
  }

  /** Runs until nothing but pruning is left, and lifts the holds that by design only an operator can lift. */
  async #finish(): Promise<FinalRun[]> {
    const { world } = this;
    for (let extraRests = 0; ;) {
      await world.runUntil(world.clock.nowMs + REST_MS);
      if (await this.#resume()) continue;
      const runs = await readRuns(world, this.#inspector);
      // A line of runs whose task always crashes, each for twelve minutes, can outlast a rest.
      const isBusy = runs.some(({ instances }) => instances.some(({ state }) => state === "running"));
      if (isBusy && world.plan.dags.some(({ tasks }) => tasks.some(({ crashes }) => crashes)) && extraRests++ < 2)
        continue;
      if (!(await this.#cancelBlockedByPast(runs))) return runs;
      // Each cancel can block the next run, and a short retention would spend all events on a full rest for each.
      if (world.plan.retention) await this.#cancelChain();
    }
  }

  async #cancelChain(): Promise<void> {
    const { world } = this;
    do await world.runUntil(world.clock.nowMs + 10 * MINUTE_MS);
    while (await this.#cancelBlockedByPast(await readRuns(world, this.#inspector)));
  }

  async #resume(): Promise<boolean> {
    const { plan, platform } = this.world;
    const { callDag, callTask } = this.#inspector;
    let resumed = false;
    for (const { id } of plan.dags) {
      for (const { backfillId, state } of (await callDag(id, "listBackfills", { limit: 100 })).items) {
        if (state !== "paused") continue;
        await callDag(id, "steerBackfill", { backfillId: backfillId!, action: "resume", actor: "operator" });
        resumed = true;
      }
      if (!(await callDag(id, "getStatus", null)).paused) continue;
      await callDag(id, "setPaused", { paused: false, actor: "operator" });
      resumed = true;
    }
    const [name, spec] = [poolObjectName(POOL), platform.definitions.pools.get(POOL)!];
    if (!platform.objects.task.has(name) || (await callTask(name, "getPool", { spec })).slots > 0) return resumed;
    await callTask(name, "resizePool", { spec, slots: null, actor: "operator" });
    return true;
  }

  /** `dependsOnPast` waits for ever behind a run in which the task did not succeed. */
  async #cancelBlockedByPast(runs: FinalRun[]): Promise<boolean> {
    const { tenancyChanged } = this.world.witness;
    const blocked = runs.filter((run) => isRightlyBlocked(run, runs) || (tenancyChanged && waitsForFailure(run, runs)));
    for (const { dag, view } of blocked) {
      await this.#inspector.callDag(dag.id, "cancel", { runId: view.runId, actor: "operator" });
    }
    return blocked.length > 0;
  }

  async #check(runs: FinalRun[]): Promise<void> {
    const { world } = this;
    checkRunsFinish(world, runs);
    if (world.violations.length > 0) return;
    const checks = [checkOneRun, checkResults, checkGraphOrder, checkReschedules, checkCircuits, checkCaps];
    for (const check of [...checks, checkTenants, checkTurns, checkHistory, checkNotifications]) check(world, runs);
    await checkBackfillsFinish(world, this.#inspector);
    await checkGuardsAtRest(world, this.#inspector);
    checkIdleKeys(world);

    // A short retention keeps looking at a run that holds back its successor.
    if (!world.plan.retention) await checkIdleWritesNothing(world, () => this.#minuteTrigger());

    const executions = world.witness.executions.length;
    await world.runUntil(world.clock.nowMs + (world.plan.retention ? REST_MS : 40 * DAY_MS));
    if (world.witness.executions.length > executions) world.violate("one-run", "Pruning made work run again.");
    checkHistory(world, await readRuns(world, this.#inspector));
  }
}

export async function simulate(seed: number, tracing = false): Promise<SeedResult> {
  const simulation = new Simulation(seed, tracing);
  const { world } = simulation;
  const runs = await simulation.run().catch((error: unknown) => {
    world.violate("no-crash", error instanceof Error ? `${error.stack}` : String(error));
    return [];
  });
  const { violations, faults, witness } = world;
  return { violations, fired: faults.fired, runs: runs.length, executions: witness.executions.length };
}
