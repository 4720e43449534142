// One seed of the steps workload: the storm, then calm, in which the operator answers whatever waits, and then the checks.
import type { InstanceView } from "../../../src/contract/views/instance.ts";
import type { RunView } from "../../../src/contract/views/run.ts";
import { Refusal } from "../../../src/engine/kernel/refusal.ts";
import type { Call } from "../../../src/testing/platform/conditions.ts";
import { VirtualPlatform } from "../../../src/testing/platform/platform.ts";
import { checkIdleWritesNothing } from "../checks/idle.ts";
import { Faults } from "../faults.ts";
import { JudgedStage } from "../meaning/judged-stage.ts";
import { actor } from "../meaning/world.ts";
import { drawModel } from "../model.ts";
import { START_MS, STORM_MS } from "../plan.ts";
import { Storm } from "../storm.ts";
import { runKey } from "../witness.ts";
import { checkCaps, checkNothingIsLeft } from "./checks/at-rest.ts";
import { checkChildrenStartOnce, checkNoOrphans } from "./checks/children.ts";
import { checkLives } from "./checks/lives.ts";
import { checkState } from "./checks/state.ts";
import { checkTeardowns } from "./checks/teardowns.ts";
import { Operator, type RunName } from "./operator.ts";
import { drawPlan, FEED, FEED_DATES } from "./plan.ts";
import { Witness } from "./witness.ts";
import { defineVersion } from "./workload.ts";

const MINUTE_MS = 60_000;
/** Longer than history can be down, and than any backoff. */
const REST_MS = 180 * MINUTE_MS;
const PAST_RETENTION_MS = 70 * 24 * 60 * MINUTE_MS;

export interface Look extends RunName {
  run: RunView;
  /** Every task, and every item of a mapped one. */
  instances: InstanceView[];
}

export class StepsWorld extends JudgedStage {
  readonly plan = drawPlan(this.random);
  readonly faults = new Faults(this.random, this.clock, (text) => this.trace(text));
  readonly witness = new Witness();
  readonly operator = new Operator(this);
  readonly platform = new VirtualPlatform(defineVersion(this, 0), this.clock, new Storm(this), drawModel(this.seed));
  readonly client = this.platform.client(actor);
  readonly inspector = this.platform.observer();

  async observe<Result>(call: Call, perform: () => Promise<Result>): Promise<Result> {
    const { from, to, name, command, input } = call;
    if (to !== "dag" && to !== "task") return perform();
    if (from.kind === "dag") this.violate("platform-limits", `The object ${from.name} called another.`);
    if (this.tracing) this.trace(`${from.kind} -> ${name} ${command} ${JSON.stringify(input)}`);
    try {
      const answer = await (to === "dag" ? this.witness.observe(call, perform) : perform());
      if (this.tracing) this.trace(`  ${name} ${command} <- ${JSON.stringify(answer)}`);
      return answer;
    } catch (error) {
      this.trace(`  ${name} ${command} <- ${String(error)}`);
      this.sawError(command, error);
      throw error;
    }
  }

  /** The public views of a run, past the storm. */
  async look({ dagId, runId }: RunName): Promise<Look | undefined> {
    const { callDag } = this.inspector;
    const list = async (fold: boolean) => (await callDag(dagId, "listInstances", { runId, fold, limit: 1_000 })).items;
    try {
      const run = await callDag(dagId, "getRun", { runId });
      const instances = [...(await list(true)), ...(await list(false)).filter(({ mapIndex }) => mapIndex >= 0)];
      // In the storm this can show what is not durable yet.
      if (!this.faults.active) this.witness.sawOutputs(instances);
      const look = { dagId, runId, run, instances };
      checkTeardowns(this, look);
      return look;
    } catch (error) {
      if (error instanceof Refusal && error.kind === "not_found") return undefined;
      throw error;
    }
  }

  protected async play(): Promise<{ runs: number; executions: number }> {
    const { witness, random } = this;
    this.trace(JSON.stringify({ versions: this.plan }));
    this.operator.schedule();
    // Three more minutes let late calls and messages land, and the minute trigger revive what was dropped.
    for (let atMs = 0; atMs < STORM_MS + 3 * MINUTE_MS; atMs += MINUTE_MS)
      this.later(atMs, () => this.#minuteTrigger());
    await this.runUntil(START_MS + STORM_MS);
    this.faults.active = false;
    this.trace("The faults stop.");
    const failed = (await this.#finish()).filter(({ dagId, run }) => dagId === "top" && run.state !== "success");
    for (const run of failed)
      if (random.chance(0.5)) this.later(0, () => this.operator.clear(run, { onlyFailed: true }));
    await this.#finish();

    checkChildrenStartOnce(this);
    for (const check of [checkLives, checkCaps, checkState]) await check(this);
    if (this.violations.length === 0) {
      await checkIdleWritesNothing(this, () => this.#minuteTrigger());
      await this.#rest(PAST_RETENTION_MS);
      checkNothingIsLeft(this);
    }
    return { runs: witness.runs.size, executions: witness.executions.length };
  }

  #minuteTrigger(): void {
    if (this.faults.strikes("cronMissed")) return;
    const visit = { tickMs: this.clock.nowMs, baseUrl: "https://bide.example" };
    for (const { id } of this.plan.dags) this.client.callDag(id, "visit", visit).catch(() => {});
  }

  #rest(delayMs: number): Promise<void> {
    return this.runUntil(this.clock.nowMs + delayMs);
  }

  /** Gives each step that waits what it waits for, once, until every run has ended. */
  async #finish(): Promise<Look[]> {
    for (const given = new Set<string>(); ;) {
      await this.#rest(REST_MS);
      const looks: Look[] = [];
      for (const run of this.witness.runs.values()) looks.push(...[(await this.look(run)) ?? []].flat());
      checkNoOrphans(this, looks);
      const open = looks.filter(({ run }) => run.endedAt === null);
      if (open.length === 0 || this.violations.length > 0) return looks;
      const before = given.size;
      for (const look of open) await this.#answer(look, looks, given);
      if (given.size > before) continue;
      const states = open.flatMap(({ dagId, runId, instances }) =>
        instances.map(({ taskId, state, waitingOn }) => `${dagId}/${runId}/${taskId} ${waitingOn?.reason ?? state}`),
      );
      this.violate("runs-finish", `Runs never end: ${states.join(", ")}`);
    }
  }

  async #answer(look: Look, looks: Look[], given: Set<string>): Promise<void> {
    const { dagId, runId } = look;
    const once = (what: string, action: () => unknown) => given.has(what) || (given.add(what), this.later(0, action));
    for (const instance of look.instances.filter(({ waitingOn }) => waitingOn?.step)) {
      const { taskId, mapIndex } = instance;
      const { items } = await this.inspector.callDag(dagId, "listSteps", { runId, taskId, mapIndex, limit: 1_000 });
      for (const { name, kind, startedAt } of items.filter(({ state }) => state === "waiting")) {
        const wait = `${runKey(dagId, runId)} ${taskId} ${mapIndex} ${name} ${startedAt}`;
        if (kind === "event") once(wait, () => this.operator.approve(look, instance, name));
        if (kind !== "run") continue;
        const fed = looks.filter((each) => each.dagId === FEED && each.run.state === "success");
        for (const date of FEED_DATES.filter((each) => !fed.some((run) => run.runId.startsWith(`${each}`))))
          once(`${date} ${looks.length}`, () => this.operator.feed(date));
      }
    }
  }
}
