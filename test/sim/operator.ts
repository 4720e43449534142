// What people do while the storm lasts. Their calls meet the same faults as any other.
import { circuitObjectName, poolObjectName } from "../../src/engine/kernel/names.ts";
import type { Runtime } from "../../src/engine/kernel/runtime.ts";
import { interventions, type Intervention } from "./faults.ts";
import { POOL, START_MS, STORM_MS, type DagPlan } from "./plan.ts";
import { changeTenancy } from "./tenants.ts";
import { runKey } from "./witness.ts";
import { definePlan } from "./workload.ts";
import type { World } from "./world.ts";

const actor = "operator";
const LOOK_AGAIN_MS = 60_000;

export class Operator {
  readonly #world: World;
  readonly #client: Runtime;

  constructor(world: World, client: Runtime) {
    this.#world = world;
    this.#client = client;
  }

  /** Sets everything that the operator will do on the clock. */
  schedule(): void {
    const { random, plan } = this.#world;
    const habits = interventions.filter(() => random.chance(0.3));
    for (const dag of plan.dags) {
      let atMs = 0;
      const burst = random.chance(0.08);
      const [fewest, most] = burst ? [8, 14] : dag.every || dag.readsAsset ? [0, 2] : [2, 5];
      random.times(fewest, most, (index) => {
        atMs = random.chance(burst ? 0.8 : 0.4) ? atMs : random.int(0, STORM_MS * 0.8);
        this.#planRun(dag, `r${index}`, atMs, habits);
      });
      // Most of a crowd comes at once, so that there is a backlog to take turns with.
      for (let index = 0; index < (dag.crowd ?? 0); index++) {
        atMs = random.chance(0.7) ? atMs : Math.min(atMs + random.int(0, 12_000), STORM_MS * 0.9);
        this.#planRun(dag, `c${index}-${random.int(0, 999)}`, atMs, habits);
      }
      if (plan.hasTenants && random.chance(0.25))
        this.#later(atMs + random.int(0, 8_000), () => this.#intervene("deploy", dag));
      if (habits.length === 0) continue;
      random.times(0, 2, () => this.#later(random.int(0, STORM_MS), () => this.#intervene(random.pick(habits), dag)));
    }
  }

  #planRun(dag: DagPlan, runId: string, atMs: number, habits: Intervention[]): void {
    const { random, plan } = this.#world;
    const runAtMs = plan.hasTenants
      ? random.maybe(0.15, () => START_MS + atMs + random.int(-5_000, 30_000))
      : undefined;
    const runs = [{ runId, params: "{}", key: random.maybe(0.2, () => "order"), runAtMs }];
    const trigger = runs[0]!.key ? "webhook" : "api";
    // A sender repeats its request: at once, or after a while.
    for (const delayMs of [0, ...random.times(0, 1, () => random.pick([0, 5_000, 25_000]))]) {
      this.#later(atMs + delayMs, () => this.#client.callDag(dag.id, "trigger", { runs, trigger, actor }));
    }
    for (const { id: taskId } of dag.tasks.filter(({ kind }) => kind === "event" && random.chance(0.7))) {
      const event = { runId, taskId, value: '"approved"', actor };
      this.#later(atMs + random.int(0, 30_000), () => this.#client.callDag(dag.id, "sendEvent", event));
    }
    if (runAtMs !== undefined && random.chance(0.15)) {
      this.#later(atMs + 1_000, () =>
        this.#intervene("cancel", dag, runId).then(() => this.#intervene("clear", dag, runId)),
      );
    }
    // Soon after the start, so that it races with results.
    if (habits.length === 0 || random.chance(0.5)) return;
    const soonMs = atMs + random.int(0, random.pick([50, 3_000, 25_000]));
    this.#later(soonMs, () => this.#intervene(random.pick(habits), dag, runId));
  }

  /** A refusal or a lost reply is an answer like any other: the witness judges errors. */
  #later(delayMs: number, action: () => Promise<unknown>): void {
    this.#world.clock.setTimer(Math.min(delayMs, STORM_MS - 1), () => void action().catch(() => {}));
  }

  async #intervene(kind: Intervention, dag: DagPlan, knownRunId?: string): Promise<void> {
    const { random, witness, faults } = this.#world;
    const runId = knownRunId ?? random.pick([...witness.runIdsOf(dag.id), "r0"]);
    if (await this.#act(kind, dag, runId)) faults.count(kind);
  }

  /** Gives something true if it took effect. */
  async #act(kind: Intervention, dag: DagPlan, runId: string): Promise<unknown> {
    const { random, witness, platform, plan } = this.#world;
    const { callDag, callTask } = this.#client;
    const task = random.pick(dag.tasks);
    const mapIndex = task.each ? random.int(-1, 1) : -1;
    switch (kind) {
      case "deploy":
        return this.#deploy();
      case "cancel":
        return callDag(dag.id, "cancel", { runId, actor });
      case "clear": {
        witness.repairedRuns.add(runKey(dag.id, runId));
        const which = random.maybe(0.6, () => ({ taskIds: [task.id], mapIndex: mapIndex < 0 ? undefined : mapIndex }));
        const options = { downstream: random.chance(0.5), onlyFailed: random.chance(0.3), dryRun: false };
        return callDag(dag.id, "clear", { runId, actor, ...which, ...options });
      }
      case "mark": {
        witness.repairedRuns.add(runKey(dag.id, runId));
        const state = random.pick(["success", "failed", "skipped"] as const);
        return callDag(dag.id, "mark", { runId, actor, taskId: task.id, mapIndex, state });
      }
      case "deleteRun":
        witness.doomedRuns.add(runKey(dag.id, runId));
        return (await callDag(dag.id, "deleteRun", { runId, actor })) === null;
      case "resizePool": {
        const size = { spec: platform.definitions.pools.get(POOL)!, slots: random.int(0, plan.pool.slots), actor };
        return callTask(poolObjectName(POOL), "resizePool", size);
      }
      case "pause":
        return callDag(dag.id, "setPaused", { paused: random.chance(0.7), actor });
      case "backfill": {
        const reprocess = random.pick(["none", "failed", "all"] as const);
        if (reprocess !== "none" && dag.every) witness.reopenedDags.add(dag.id);
        if (reprocess === "all") witness.backfilledDags.add(dag.id);
        const range = { fromMs: START_MS, toMs: this.#client.now(), maxActiveRuns: random.int(1, 2) };
        const started = await callDag(dag.id, "startBackfill", { ...range, reprocess, dryRun: false, actor });
        const steer = { backfillId: started.backfillId!, action: random.pick(["pause", "cancel"] as const), actor };
        if (random.chance(0.4)) this.#later(random.int(0, 5_000), () => callDag(dag.id, "steerBackfill", steer));
        return started;
      }
      case "resetCircuit":
      case "openCircuit":
      case "replay":
        return this.#actOnCircuit(kind, dag);
    }
  }

  async #actOnCircuit(kind: "resetCircuit" | "openCircuit" | "replay", dag: DagPlan): Promise<unknown> {
    const { random, platform, witness } = this.#world;
    const { callDag, callTask } = this.#client;
    const guarded = platform.definitions.dags.get(dag.id)!.spec.tasks.filter((task) => task.circuit);
    if (guarded.length === 0) return false;
    const task = random.pick(guarded);
    const spec = task.circuit!;
    const name = circuitObjectName(dag.id, task.id, spec, spec.split ? `tenant${random.int(0, 1)}` : undefined);
    // No DagObject knows of a change by hand, so only a later look revives an alarm that was dropped after it.
    const lookMs = START_MS + STORM_MS + LOOK_AGAIN_MS - this.#client.now();
    this.#world.clock.setTimer(lookMs, () => void callTask(name, "getCircuit", { spec }));
    if (kind === "openCircuit") {
      const untilMs = random.maybe(0.7, () => this.#client.now() + random.int(5_000, 40_000));
      return callTask(name, "openCircuit", { spec, untilMs, reason: `until ${untilMs}`, actor });
    }
    const reset = await callTask(name, "resetCircuit", { spec, actor });
    if (kind === "resetCircuit") return reset;
    const { runIds } = await callDag(dag.id, "replay", { name, actor }).catch((error: unknown) => {
      witness.reopenedDags.add(dag.id);
      throw error;
    });
    for (const runId of runIds) witness.repairedRuns.add(runKey(dag.id, runId));
    return runIds.length > 0;
  }

  /** The new version may lack each DAG's last task. Old and new code run side by side for a while. */
  #deploy(): boolean {
    const { random, plan, platform, clock } = this.#world;
    const dags = plan.dags.map((dag) =>
      dag.tasks.length > 1 && random.chance(0.5) ? { ...dag, tasks: dag.tasks.slice(0, -1) } : dag,
    );
    const changes = plan.hasTenants && random.chance(0.7);
    if (changes) this.#world.witness.tenancyChanged = true;
    const deployed = changes ? dags.map((dag) => changeTenancy(random, dag)) : dags;
    platform.definitions = definePlan(this.#world, { ...plan, dags: deployed });
    const soon = (action: () => void) => clock.setTimer(random.pick([0, 1, 1]) * random.int(0, 20_000), action);
    for (const object of [...platform.objects.dag.values(), ...platform.objects.task.values()])
      soon(() => object.evict());
    for (const invocation of platform.invocations) soon(() => invocation.kill());
    return true;
  }
}
