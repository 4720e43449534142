// Tasks that use up what an invocation may use.
import type { Scenario } from "./scenario.ts";
import { Trial, type TrialOptions } from "./trial.ts";

export const cpuItems: Scenario = async (platform) => {
  const trial = new Trial({ platform, shape: { map: 1_000 }, work: (kit) => kit.compute("150ms") });
  const { startsMs, killed } = await trial.run();
  return [
    { name: "1,000 items of 150 ms CPU, executions", value: startsMs.length, unit: "", target: { atMost: 1_050 } },
    { name: "Those, invocations killed", value: killed, unit: "", target: { exactly: 0 } },
  ];
};

export const longCpu: Scenario = async (given) => {
  const platform = { cpuLimit: "5m", ...given };
  const trial = new Trial({ platform, shape: { chain: 1 }, work: (kit) => kit.compute("40s") });
  const [first, second] = [await trial.run(), await trial.run()];
  const successes = Number(first.succeeded) + Number(second.succeeded);
  return [
    { name: "A task of 40 s CPU, successes in two runs", value: successes, unit: "", target: { exactly: 2 } },
    { name: "That, executions in its first run", value: first.startsMs.length, unit: "", target: { atMost: 2 } },
    { name: "That, executions in its second run", value: second.startsMs.length, unit: "", target: { exactly: 1 } },
  ];
};

export const heavyItems: Scenario = async (given) => {
  const platform = { cpuLimit: "5m", ...given };
  const trial = new Trial({ platform, shape: { map: 6 }, work: (kit) => kit.compute("8s") });
  const [first, second] = [await trial.run(), await trial.run()];
  return [
    { name: "6 items of 8 s CPU, executions in their first run", value: first.startsMs.length, unit: "" },
    { name: "Those, executions in their second run", value: second.startsMs.length, unit: "", target: { exactly: 6 } },
  ];
};

const query: TrialOptions["work"] = async (kit, signal) => {
  await kit.request("100ms", signal);
  kit.d1Queries(20);
};

export const d1Queries: Scenario = async (platform) => {
  const options = { platform, shape: { map: 10_000 }, work: query };
  const { failed } = await new Trial(options).run();
  const guarded = new Trial({ ...options, task: { circuitBreaker: { maxFailures: 5, resetDelay: "1m" } } });
  await guarded.run();
  const events = await guarded.kit.circuit("trial", "work").history();
  const openings = events.filter(({ event }) => event === "opened").length;
  return [
    { name: "10,000 items of 20 D1 queries, items failed", value: failed, unit: "", target: { exactly: 0 } },
    { name: "Those, times that their circuit opens", value: openings, unit: "", target: { exactly: 0 } },
  ];
};
