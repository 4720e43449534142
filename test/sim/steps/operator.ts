// What people and outside services do while the storm lasts. Their calls meet the same faults as any other.
import type { InstanceRef } from "../../../src/contract/views/instance.ts";
import { STORM_MS } from "../plan.ts";
import { actor } from "../meaning/world.ts";
import { FEED, FEED_DATES, STATE_KEY } from "./plan.ts";
import type { Pass } from "./witness.ts";
import { defineVersion } from "./workload.ts";
import type { StepsWorld } from "./world.ts";

const actions = ["clear", "clearRun", "mark", "cancel", "cancelAndClear", "delete", "deploy", "update"] as const;

type Action = (typeof actions)[number];

export interface RunName {
  dagId: string;
  runId: string;
}

export class Operator {
  readonly #world: StepsWorld;
  readonly #urls = new Set<string>();
  readonly #habits: Action[];
  /** How likely a pass is to draw an action to its run. */
  readonly #watchfulness: number;
  #version = 0;
  #serial = 0;

  constructor(world: StepsWorld) {
    this.#world = world;
    const share = world.random.pick([0.2, 0.5]);
    this.#habits = actions.filter(() => world.random.chance(share));
    this.#watchfulness = this.#habits.length > 0 ? world.random.pick([0, 0.1, 0.3]) : 0;
  }

  /** Sets everything that the operator will do on the clock. */
  schedule(): void {
    const world = this.#world;
    const { random } = world;
    const habits = this.#habits;
    random.times(1, 3, (index) => {
      const run = { dagId: "top", runId: `r${index}` };
      let atMs = random.int(0, random.pick([0, 20_000]));
      for (const delayMs of [0, 2_000]) world.later(atMs + delayMs, () => this.#start(run));
      random.times(0, habits.length > 0 ? 6 : 0, () => {
        atMs += random.int(0, random.pick([50, 4_000, 15_000, 40_000]));
        if (atMs < STORM_MS) world.later(atMs, () => this.#act(random.pick(habits), run));
      });
    });
    if (!JSON.stringify(world.plan).includes('"logicalDate"')) return;
    for (const date of FEED_DATES) if (random.chance(0.6)) world.later(random.int(0, 60_000), () => this.feed(date));
  }

  /** Acts while the pass is under way or soon after, and often twice, since that is where the races are. */
  notice({ dagId, runId, taskId }: Pass): void {
    const world = this.#world;
    const { random } = world;
    if (!world.faults.active || !random.chance(this.#watchfulness)) return;
    let atMs = random.int(0, random.pick([5, 3_000, 10_000]));
    random.times(1, 2, (nth) => {
      const action = random.pick(this.#habits);
      world.later(atMs, () => this.#act(action, { dagId, runId }, nth === 0 ? taskId : undefined));
      atMs += random.int(0, random.pick([0, 50, 5_000]));
    });
  }

  feed(logicalDateMs: number): Promise<unknown> {
    return this.#start({ dagId: FEED, runId: `${logicalDateMs}-${++this.#serial}` }, logicalDateMs);
  }

  /** Whoever was given the URL may answer: at once, or when the work has long been replaced. */
  answerLater(url: string, event: object): void {
    const world = this.#world;
    if (this.#urls.has(url) || !this.#urls.add(url) || !world.faults.active || world.random.chance(0.2)) return;
    const { pathname, searchParams } = new URL(url);
    const [dagId, runId, taskId] = pathname.split("/").slice(-3) as [string, string, string];
    const sent = { runId, taskId, step: searchParams.get("step")!, key: searchParams.get("key")!, actor };
    world.later(world.random.int(0, world.random.pick([100, 10_000, 60_000])), () =>
      world.client.callDag(dagId, "sendStepEvent", { ...sent, value: JSON.stringify(event) }),
    );
  }

  approve({ dagId, runId }: RunName, { taskId, mapIndex }: InstanceRef, step: string): Promise<unknown> {
    const value = JSON.stringify({ name: step, serial: ++this.#serial });
    return this.#world.client.callDag(dagId, "sendStepEvent", { runId, taskId, mapIndex, step, value, actor });
  }

  clear({ dagId, runId }: RunName, options: object): Promise<unknown> {
    const plain = { downstream: false, onlyFailed: false, dryRun: false };
    return this.#world.client.callDag(dagId, "clear", { runId, actor, ...plain, ...options });
  }

  #start({ dagId, runId }: RunName, logicalDateMs?: number): Promise<unknown> {
    const runs = [{ runId, params: "{}", logicalDateMs }];
    return this.#world.client.callDag(dagId, "trigger", {
      runs,
      trigger: "api",
      actor,
      baseUrl: "https://bide.example",
    });
  }

  async #act(action: Action, given: RunName, taskId?: string): Promise<unknown> {
    const world = this.#world;
    const { random, client, witness, plan } = world;
    const run = !taskId && random.chance(0.15) ? random.pick([given, ...witness.runs.values()]) : given;
    const { dagId, runId } = run;
    const { tasks } = plan.dags.find(({ id }) => id === dagId)!;
    const task = tasks.find(({ id }) => id === taskId) ?? random.pick(tasks);
    const mapIndex = task.each ? random.int(-1, 1) : -1;
    const how = { downstream: random.chance(0.5), onlyFailed: random.chance(0.3), fresh: random.chance(0.2) };
    const view = { runId, limit: 1_000 };
    world.later(0, async () => witness.sawOutputs(await client.callDag(dagId, "listInstances", view)));
    switch (action) {
      case "clear":
        return this.clear(run, { ...how, taskIds: [task.id], mapIndex });
      case "clearRun":
        return this.clear(run, { ...how, onlyFailed: random.chance(0.6) });
      case "mark": {
        const state = random.pick(["success", "failed", "skipped"] as const);
        const value = task.role === "list" || (task.each && mapIndex < 0) ? [++this.#serial] : ++this.#serial;
        const output = state === "success" ? JSON.stringify(value) : undefined;
        return client.callDag(dagId, "mark", { runId, actor, taskId: task.id, mapIndex, state, output });
      }
      case "cancel":
        return client.callDag(dagId, "cancel", { runId, actor });
      case "cancelAndClear":
        await client.callDag(dagId, "cancel", { runId, actor });
        return this.clear(run, { onlyFailed: true });
      case "delete":
        if (random.chance(0.5)) await client.callDag(dagId, "cancel", { runId, actor });
        await world.look(run);
        await client.callDag(dagId, "deleteRun", { runId, actor });
        return dagId === "top" && random.chance(0.5) && this.#start(run);
      case "deploy":
        return this.#deploy();
      case "update":
        return this.#update(dagId);
    }
  }

  async #update(dagId: string): Promise<void> {
    const { client, witness } = this.#world;
    const [present] = (await client.callDag(dagId, "listState", { limit: 1 })).items;
    const update = `operator ${++this.#serial} `;
    const json = JSON.stringify([...((present?.value as string[] | undefined) ?? []), update]);
    await client.callDag(dagId, "setState", { key: STATE_KEY, json, ifVersion: present?.version ?? 0, actor });
    witness.committed.push([dagId, update]);
  }

  /** It adds steps and removes others. Old and new code run side by side for a while. */
  #deploy(): void {
    const world = this.#world;
    const { random, platform } = world;
    world.trace(`Version ${++this.#version} is deployed.`);
    platform.definitions = defineVersion(world, this.#version);
    const soon = (action: () => void) => world.later(random.pick([0, 1]) * random.int(0, 20_000), action);
    for (const object of [...platform.objects.dag.values(), ...platform.objects.task.values()])
      soon(() => object.evict());
    for (const invocation of platform.invocations) soon(() => invocation.kill());
  }
}
