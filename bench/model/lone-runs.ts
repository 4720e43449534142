// What a small run waits for, and what it costs.
import { dag } from "../../src/index.ts";
import { Driver } from "../../src/testing/driver.ts";
import { createTestKit } from "../../src/testing/index.ts";
import { readPlatform } from "../../src/testing/model/options.ts";
import { median } from "../support/timing.ts";
import type { Scenario } from "./scenario.ts";
import { Trial, type TrialOptions } from "./trial.ts";

const HOUR_MS = 3_600_000;

/** The kit's `trigger` does not wait, so this calls the object as the API does. */
export const awaitedRun: Scenario = async (platform) => {
  const flow = dag("awaited");
  let startedAtMs = 0;
  flow.task("first", { run: (): number => (startedAtMs = driver.clock.nowMs) });
  const settings = { env: {}, startMs: Date.UTC(2027), patienceMs: 3_000, callAlertChannels: false };
  const driver = new Driver({ dags: [flow] }, { ...settings, model: readPlatform(platform) });
  const untilStartMs = async (runId: string): Promise<number> => {
    await driver.advanceTo(driver.clock.nowMs + HOUR_MS);
    const askedAtMs = driver.clock.nowMs;
    const runs = [{ runId, params: "{}" }];
    await driver.act(({ callDag }) =>
      callDag(flow.id, "trigger", { runs, actor: "", trigger: "api", waitMs: 300_000 }),
    );
    return startedAtMs - askedAtMs;
  };
  const [firstMs, secondMs] = [await untilStartMs("first"), await untilStartMs("second")];
  return [
    { name: "The first task of an awaited run, in a new DAG", value: firstMs, unit: "ms" },
    { name: "That, in its second run", value: secondMs, unit: "ms", target: { atMost: 250 } },
  ];
};

export const circuitHop: Scenario = async (platform) => {
  // Where a chain runs decides what its calls take, so both chains are kept on the queue.
  const options = { platform, maxRunners: 0, shape: { chain: 20 }, work: () => {} };
  const hopMs = async (task?: TrialOptions["task"]): Promise<number> => {
    const trial = new Trial({ ...options, task });
    await trial.run();
    const { startsMs } = await trial.run();
    return median(startsMs.slice(1).map((startMs, hop) => startMs - (startsMs[hop] ?? 0)));
  };
  const [plainMs, guardedMs] = [await hopMs(), await hopMs({ circuitBreaker: { maxFailures: 5, resetDelay: "1m" } })];
  return [
    { name: "A hop of a chain", value: plainMs, unit: "ms" },
    { name: "What a closed circuit adds to it", value: guardedMs - plainMs, unit: "ms", target: { atMost: 0 } },
  ];
};

export const hourlyTask: Scenario = async (given) => {
  const hours = 100;
  const flow = dag("hourly", { schedule: "@hourly" });
  flow.task("work", { run: ({ signal }): Promise<void> => kit.request("60s", signal) });
  const kit = createTestKit({ dags: [flow], platform: { queueDelay: "1.5s", ...given } });
  await kit.advance(`${hours}h30m`);
  const { onQueue, onRunners, dollars } = kit.usage();
  const share = (100 * onQueue) / (onQueue + onRunners);
  return [
    { name: "An hourly 60 s task, on the queue", value: share, unit: "%", target: { atLeast: 90 } },
    { name: "A million of those, before pruning", value: (1e6 * dollars) / hours, unit: "$", target: { atMost: 40 } },
  ];
};
