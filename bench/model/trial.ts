import { dag, type SchedulerOptions, type Task, type TaskDefaults } from "../../src/index.ts";
import { createTestKit, type PlatformOptions, type TestKit } from "../../src/testing/index.ts";

export interface TrialOptions extends Omit<SchedulerOptions, "dags"> {
  platform: PlatformOptions;
  /** A map over this many items, or a chain of this many tasks. */
  shape: { map: number } | { chain: number };
  task?: Pick<TaskDefaults, "pool" | "concurrency" | "circuitBreaker">;
  work: (kit: TestKit, signal: AbortSignal) => unknown;
}

/** What one run did. Its times count from its trigger. */
export interface Outcome {
  succeeded: boolean;
  totalMs: number;
  /** When a map's list was made. */
  listedMs: number;
  /** One for each execution of the work, in order. */
  startsMs: number[];
  endsMs: number[];
  killed: number;
  failed: number;
}

const DAG = "trial";

/** One DAG whose tasks all do the same work, on a kit of its own. */
export class Trial {
  readonly kit: TestKit;
  #triggeredAtMs = 0;
  #times = { listedMs: 0, startsMs: [] as number[], endsMs: [] as number[] };

  constructor({ shape, task, work, ...options }: TrialOptions) {
    const flow = dag(DAG);
    const run = async ({ signal }: { signal: AbortSignal }): Promise<void> => {
      this.#times.startsMs.push(this.#elapsedMs);
      await work(this.kit, signal);
      this.#times.endsMs.push(this.#elapsedMs);
    };
    if ("map" in shape) {
      const list = (): number[] => {
        this.#times.listedMs = this.#elapsedMs;
        return Array.from({ length: shape.map }, (_, item) => item);
      };
      flow.task("work", { ...task, each: flow.task("list", { run: list }), run });
    } else {
      let last: Task = flow.task("work0", { ...task, run });
      for (let step = 1; step < shape.chain; step++) last = flow.task(`work${step}`, { ...task, after: [last], run });
    }
    this.kit = createTestKit({ ...options, dags: [flow] });
  }

  get #elapsedMs(): number {
    return this.kit.now.getTime() - this.#triggeredAtMs;
  }

  /** By default after an hour's rest, as most DAGs have: its objects exist, and know only what they stored. */
  async run(rest = "1h"): Promise<Outcome> {
    const { kit } = this;
    await kit.advance(rest);
    const killedBefore = kit.usage().killedInvocations;
    this.#triggeredAtMs = kit.now.getTime();
    this.#times = { listedMs: 0, startsMs: [], endsMs: [] };
    const run = await kit.trigger(DAG);
    const { state, endedAt } = await run.finish();
    return {
      ...this.#times,
      succeeded: state === "success",
      totalMs: Date.parse(endedAt ?? "") - this.#triggeredAtMs,
      killed: kit.usage().killedInvocations - killedBefore,
      failed: (await run.tasks()).filter((instance) => instance.state === "failed").length,
    };
  }
}
