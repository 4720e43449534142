// How soon, and how fully, many tasks get to run.
import type { Figure, Scenario } from "./scenario.ts";
import { type Outcome, Trial, type TrialOptions } from "./trial.ts";

const aMinute: TrialOptions["work"] = (kit, signal) => kit.request("1m", signal);

export const instantItems: Scenario = async (given) => {
  const platform = { queueDelay: "2s", ...given };
  const trial = new Trial({ platform, shape: { map: 5_000 }, work: () => {} });
  const timesS = [(await trial.run()).totalMs / 1000];
  // A DAG that stays in memory learns how slow its queue is, which must not make it wait for that queue.
  for (let busyS = 0; busyS < 90; busyS += timesS.at(-1) ?? 0) timesS.push((await trial.run("0s")).totalMs / 1000);
  const target = { atMost: 5 };
  return [
    { name: "5,000 instant items on a slow queue", value: timesS[0] ?? NaN, unit: "s", target },
    { name: "Those, at worst in 90 s of such runs", value: Math.max(...timesS), unit: "s", target },
  ];
};

export const fanOut: Scenario = async (platform) => {
  const trial = new Trial({ platform, shape: { map: 200 }, work: aMinute });
  const untilAllRunMs = async (): Promise<number> => {
    const { startsMs, listedMs } = await trial.run();
    return Math.max(...startsMs) - listedMs;
  };
  const [firstMs, secondMs] = [await untilAllRunMs(), await untilAllRunMs()];
  return [
    { name: "A fan-out to 200 slow tasks, until all run", value: firstMs, unit: "ms", target: { atMost: 500 } },
    { name: "That, in its second run", value: secondMs, unit: "ms", target: { atMost: Math.min(500, firstMs) - 1 } },
  ];
};

export const slotUse: Scenario = async (platform) => {
  const [items, slots, taskMs] = [2_000, 20, 200];
  const measure = async (name: string, task: TrialOptions["task"]): Promise<Figure> => {
    const work: TrialOptions["work"] = (kit, signal) => kit.request(`${taskMs}ms`, signal);
    const trial = new Trial({ platform, shape: { map: items }, pools: { api: { slots } }, task, work });
    const { startsMs, endsMs } = await trial.run();
    const use = (items * taskMs) / (slots * (Math.max(...endsMs) - Math.min(...startsMs)));
    return { name: `Use of ${name} by 200 ms tasks`, value: 100 * use, unit: "%", target: { atLeast: 80 } };
  };
  return [await measure("a pool of 20", { pool: "api" }), await measure("`concurrency: 20`", { concurrency: slots })];
};

function mostAtOnce({ startsMs, endsMs }: Outcome): number {
  let ended = 0;
  return startsMs.reduce((most, startMs, position) => {
    while ((endsMs[ended] ?? Infinity) <= startMs) ended++;
    return Math.max(most, position + 1 - ended);
  }, 0);
}

export const atOnce: Scenario = async (platform) => {
  const measure = async (maxRunners?: number): Promise<number> =>
    mostAtOnce(await new Trial({ platform, maxRunners, shape: { map: 10_000 }, work: aMinute }).run());
  const [usual, raised] = [await measure(), await measure(2_000)];
  return [
    { name: "Of 10,000 tasks of a minute, running at once", value: usual, unit: "" },
    { name: "Those, with `maxRunners: 2000`", value: raised, unit: "", target: { atLeast: 10_000 } },
  ];
};
