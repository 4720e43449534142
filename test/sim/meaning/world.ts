import type { DagCommands, InputOf, OutputOf } from "../../../src/contract/commands.ts";
import type { Runtime } from "../../../src/engine/kernel/runtime.ts";
import type { Dag } from "../../../src/define/dag/types.ts";
import type { TaskContext } from "../../../src/define/definition.ts";
import { createService, type Scope } from "../../../src/operations/service.ts";
import type { Call } from "../../../src/testing/platform/conditions.ts";
import { VirtualPlatform } from "../../../src/testing/platform/platform.ts";
import { Faults } from "../faults.ts";
import { Storm } from "../storm.ts";
import { processOf } from "../task-code.ts";
import { JudgedStage } from "./judged-stage.ts";

export const DAG_ID = "pipeline";
export const actor = "operator";
const baseUrl = "https://bide.example";

/** One DAG in several versions, under the storm, with a model that follows what the operator does. */
export abstract class MeaningWorld extends JudgedStage {
  readonly faults = new Faults(this.random, this.clock, (text) => this.trace(text));
  readonly platform = new VirtualPlatform(this.define({ dags: [] }), this.clock, new Storm(this));
  readonly client: Runtime = this.platform.client(actor);
  readonly #settings = {
    maxRunners: this.random.pick([0, 2, 64]),
    leaseTimeout: this.random.pick(["6s", "30s"] as const),
  };

  /** Wraps each command of the operator's. Nothing else happens between its start and `perform`. */
  protected abstract follow(command: string, input: unknown, perform: () => Promise<unknown>): Promise<unknown>;

  get scope(): Scope {
    return { ...createService(this.client, this.platform.definitions), actor, http: { baseUrl, byOperator: true } };
  }

  /** Reads a public view, past the storm. */
  view<Name extends keyof DagCommands>(
    command: Name,
    input: InputOf<DagCommands[Name]>,
  ): Promise<OutputOf<DagCommands[Name]>> {
    return this.platform.objects.dag.get(DAG_ID)!.call(command, input) as Promise<OutputOf<DagCommands[Name]>>;
  }

  /** Old and new code run side by side, for up to `overlapMs`. */
  deploy(dag: Dag, overlapMs: number): void {
    const { random, platform } = this;
    platform.definitions = this.define({ dags: [dag], ...this.#settings });
    const object = platform.objects.dag.get(DAG_ID);
    if (overlapMs === 0) object?.evict();
    else this.later(random.int(0, overlapMs), () => object?.evict());
    for (const invocation of platform.invocations) this.later(random.int(0, overlapMs), () => invocation.kill());
  }

  minuteTrigger(): void {
    if (this.faults.strikes("cronMissed")) return;
    this.client.callDag(DAG_ID, "visit", { tickMs: this.clock.nowMs, baseUrl }).catch(() => {});
  }

  /** The time that a task takes. It does not heed its signal, so it can go on after a clear. */
  async work(context: TaskContext): Promise<void> {
    const { random, faults } = this;
    const process = processOf(context);
    const durationMs = random.chance(0.4) ? 0 : random.int(1, random.pick([40, 2_000, 6_000]));
    if (faults.strikes("consumerDiesInTask")) process.setTimer(random.int(0, durationMs), () => process.kill());
    if (durationMs > 0) await new Promise<void>((resolve) => process.setTimer(durationMs, resolve));
  }

  async observe<Result>(call: Call, perform: () => Promise<Result>): Promise<Result> {
    const { from, to, command, input } = call;
    if (to !== "dag") return perform();
    const traced = async () => {
      if (this.tracing) this.trace(`${from.kind} -> ${command} ${JSON.stringify(input)}`);
      const answer = await perform();
      if (this.tracing) this.trace(`  ${command} <- ${JSON.stringify(answer)}`);
      return answer;
    };
    try {
      if (from.kind !== "client" || command === "visit") return await traced();
      // In a moment of its own, so that the views read just before it still hold.
      await new Promise<void>((resolve) => this.clock.setTimer(0, resolve));
      return (await this.follow(command, input, () => this.#withoutFaults(traced))) as Result;
    } catch (error) {
      this.trace(`  ${command} <- ${String(error)}`);
      this.sawError(command, error);
      throw error;
    }
  }

  /** An eviction inside the command would hide from the model whether it took effect. One can follow at once. */
  async #withoutFaults<Result>(perform: () => Promise<Result>): Promise<Result> {
    const { active } = this.faults;
    this.faults.active = false;
    try {
      return await perform();
    } finally {
      this.faults.active = active;
    }
  }
}
