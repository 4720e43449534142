// What people do to the runs while the storm lasts. Their calls meet the same faults as any other.
import { ask } from "../../../../src/operations/index.ts";
import { STORM_MS } from "../../plan.ts";
import { actor, DAG_ID } from "../world.ts";
import { keyOf } from "./events.ts";
import { drawItem, drawList } from "./lists.ts";
import { givesList, type TaskPlan } from "./plan.ts";
import type { RepairsWorld } from "./world.ts";

const actions = ["clear", "clear", "clearItem", "clearRun", "mark", "mark", "sendEvent", "cancel", "restart"] as const;

export class Operator {
  readonly #world: RepairsWorld;
  #serial = 0;

  constructor(world: RepairsWorld) {
    this.#world = world;
  }

  /** Sets everything that the operator will do on the clock. */
  schedule(): void {
    const world = this.#world;
    const { random } = world;
    const habits = [...actions.filter(() => random.chance(0.6)), "clear" as const];
    random.times(1, 2, (index) => {
      const runId = `r${index}`;
      let atMs = random.int(0, 10_000);
      // A second attempt is refused if the first got through.
      for (const delayMs of [0, 2_000]) world.later(atMs + delayMs, () => this.#start(runId));
      random.times(2, 12, () => {
        atMs += random.int(0, random.pick([50, 4_000, 15_000, 40_000]));
        if (atMs < STORM_MS) world.later(atMs, () => this.#act(random.pick(habits), runId));
      });
    });
    const deploysMs = world.versions.slice(1).map(() => random.int(0, STORM_MS * 0.6));
    for (const [index, atMs] of deploysMs.toSorted((a, b) => a - b).entries()) {
      world.later(atMs, () => world.deployVersion(index + 1, random.pick([0, 0, 20_000])));
    }
  }

  /** Whoever was given the URL may answer: at once, or when the work has long been replaced. */
  answerLater(url: string): void {
    const world = this.#world;
    if (!world.faults.active || world.random.chance(0.3)) return;
    const [runId, taskId] = new URL(url).pathname.split("/").slice(-2) as [string, string];
    world.urls.set(keyOf(url), url);
    const delayMs = world.random.int(0, world.random.pick([100, 10_000, 60_000]));
    world.later(delayMs, () => this.#send(runId, taskId, keyOf(url)));
  }

  /** Goes to the object itself, so that it also reaches a wait that today's code lacks. */
  approve(runId: string, taskId: string): Promise<unknown> {
    const value = JSON.stringify({ name: `event${++this.#serial}` });
    return this.#world.client.callDag(DAG_ID, "sendEvent", { runId, taskId, value, actor });
  }

  clear(runId: string, options: object = {}): Promise<unknown> {
    const plain = { downstream: false, onlyFailed: false, fresh: false, dryRun: false };
    return this.#world.client.callDag(DAG_ID, "clear", { runId, actor, ...plain, ...options });
  }

  #start(runId: string): Promise<unknown> {
    const params = { batch: `batch${++this.#serial}` };
    return ask(this.#world.scope, "trigger", { dagId: DAG_ID, query: {}, body: { runId, params } });
  }

  #send(runId: string, taskId: string, key?: string): Promise<unknown> {
    const value = { name: `event${++this.#serial}` };
    const call = { dagId: DAG_ID, runId, taskId, body: value };
    const { scope } = this.#world;
    return key === undefined ? ask(scope, "sendEvent", call) : ask(scope, "receiveEvent", { ...call, query: { key } });
  }

  async #act(action: (typeof actions)[number], runId: string): Promise<unknown> {
    const { random, client, versions, version } = this.#world;
    const tasks = versions[random.chance(0.7) ? version : random.int(0, version)]!;
    const task = random.chance(0.2) ? tasks[0]! : random.pick(tasks);
    const how = { downstream: random.chance(0.5), onlyFailed: random.chance(0.15), fresh: random.chance(0.2) };
    switch (action) {
      case "clear":
        return this.clear(runId, {
          ...how,
          taskIds: [task.id, ...random.times(0, random.int(0, 1), () => random.pick(tasks).id)],
        });
      case "clearItem": {
        const taskIds = tasks.filter(({ each }) => each && random.chance(0.6)).map(({ id }) => id);
        return taskIds.length > 0 && this.clear(runId, { ...how, taskIds, mapIndex: random.int(0, 2) });
      }
      case "clearRun":
        return this.clear(runId, { ...how, onlyFailed: random.chance(0.5) });
      case "mark":
        return this.#mark(runId, task);
      case "sendEvent":
        return Promise.all(tasks.filter(({ role }) => role === "wait").map(({ id }) => this.#send(runId, id)));
      case "cancel":
        return client.callDag(DAG_ID, "cancel", { runId, actor });
      case "restart":
        await client.callDag(DAG_ID, "deleteRun", { runId, actor });
        return this.#start(runId);
    }
  }

  #mark(runId: string, task: TaskPlan): Promise<unknown> {
    const { random, client } = this.#world;
    const mapIndex = task.each && random.chance(0.7) ? random.int(0, 2) : -1;
    const state = random.pick(["success", "success", "success", "failed", "skipped"] as const);
    const hasOutput = state === "success" && task.role !== "sleep" && random.chance(0.6);
    const draw = givesList(task) && mapIndex < 0 ? drawList : drawItem;
    const output = hasOutput ? JSON.stringify(draw(random)) : undefined;
    return client.callDag(DAG_ID, "mark", { runId, actor, taskId: task.id, mapIndex, state, output });
  }
}
