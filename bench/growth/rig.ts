import { limits } from "../../src/contract/limits.ts";
import type { Duration, SchedulerOptions } from "../../src/index.ts";
import { parseDuration } from "../../src/engine/kernel/time/duration.ts";
import { Driver } from "../../src/testing/driver.ts";
import { Operator } from "../../src/testing/operator.ts";
import { TaskEffects } from "../../src/testing/task-effects.ts";
import { TestRun } from "../../src/testing/test-run.ts";
import type { Usage } from "../../src/testing/usage/meter.ts";

const START_MS = Date.parse("2027-01-01T00:00:00Z");

/** The test kit's parts, for what the kit does not offer: batches, faults, and an engine that does not check itself. */
export class Rig {
  readonly driver: Driver;
  readonly ask: Operator["ask"];
  readonly #effects: TaskEffects;

  constructor(options: SchedulerOptions, { invariants = true } = {}) {
    this.driver = new Driver(options, { env: {}, startMs: START_MS, patienceMs: 600_000, callAlertChannels: false });
    if (!invariants) this.driver.platform.definitions.settings.invariants = undefined;
    this.ask = new Operator(this.driver).ask;
    this.#effects = new TaskEffects(this.driver);
  }

  get elapsedMs(): number {
    return this.driver.clock.nowMs - START_MS;
  }

  usage(): Usage {
    return this.driver.platform.meter.read();
  }

  sleep(duration: Duration, signal: AbortSignal): Promise<void> {
    return this.#effects.sleep(duration, signal);
  }

  advance(duration: Duration): Promise<void> {
    return this.driver.advanceTo(this.driver.clock.nowMs + parseDuration(duration));
  }

  async trigger(dagId: string, params?: unknown): Promise<TestRun> {
    const { run } = await this.ask("trigger", { dagId, body: { params } });
    return new TestRun(this.driver, dagId, run.runId);
  }

  /** A run for each of `params`, in the largest batches that the API takes. */
  async triggerAll(dagId: string, params: unknown[]): Promise<void> {
    for (let from = 0; from < params.length; from += limits.runsPerRequest) {
      const runs = params.slice(from, from + limits.runsPerRequest).map((each) => ({ params: each }));
      await this.ask("triggerBatch", { dagId, body: { runs } });
    }
  }
}
