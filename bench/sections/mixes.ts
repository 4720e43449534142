// Every mix of a map's features at one size and at ten times that, in Node on the test kit's platform.
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { halfDone, usageOfMix } from "../growth/measure.ts";
import { type Axis, type Mix, mixes as allMixes, nameOf, sampleOfMixes } from "../growth/mixes.ts";
import type { Rig } from "../growth/rig.ts";
import { growthOfMixes } from "../growth/threads.ts";
import { type Work, workNames } from "../growth/work.ts";
import { formatNumber } from "../support/report.ts";
import type { Section } from "../support/section.ts";
import { inSequence, median } from "../support/timing.ts";

const MOST_GROWTH = 12;
const SEED = 7;

function cpuMs(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

async function liveMb(): Promise<number> {
  await setImmediate();
  setFlagsFromString("--expose-gc");
  (runInNewContext("gc") as () => void)();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

/** What is freed when the DAG's object leaves memory. Its rows, history and the consumers stay, and so do not count. */
async function objectHeapMb({ driver }: Rig): Promise<number> {
  const before = await liveMb();
  driver.platform.objects.dag.get("mix")?.evict();
  return Math.max(0, before - (await liveMb()));
}

async function cpuOf(mix: Mix, axis: Axis, items: number): Promise<number> {
  const begin = cpuMs();
  await usageOfMix(mix, axis, items);
  return cpuMs() - begin;
}

async function timeMix(mix: Mix, axis: Axis, items: number): Promise<Record<"cpu" | "heap", number>> {
  let [small, large] = [await cpuOf(mix, axis, items / 10), await cpuOf(mix, axis, items)];
  // One collection can double a small run's time, or a neighbour a large one's.
  for (let again = 0; again < 2 && large > MOST_GROWTH * small; again++) {
    large = Math.min(large, await cpuOf(mix, axis, items));
    small = median([small, ...(await inSequence(2, () => cpuOf(mix, axis, items / 10)))]);
  }
  return { cpu: large / small, heap: await objectHeapMb(await halfDone(mix, axis, items)) };
}

const HEADER = ["Ten times", "Measure", "Median", "Worst", "Mixes past the target", "The worst mix"];
const titleOf = (axis: Axis, items: number): string =>
  `To ${formatNumber(axis === "items" ? items : items / 2)} ${axis}`;

function summary(chosen: Mix[], values: number[], atMost: number): string[] {
  const worst = Math.max(...values);
  const past = `${values.filter((value) => value > atMost).length} of ${values.length}`;
  return [formatNumber(median(values)), formatNumber(worst), past, nameOf(chosen[values.indexOf(worst)] as Mix)];
}

const measures = [
  ["cpu", "CPU time", "×", MOST_GROWTH],
  ["heap", "the object's heap", "MB", 64],
] as const;

/** A tenth of it is one whole page. */
const TEN_PAGES = 640;

const trials: Record<string, { axis: Axis; items: number; count: number }> = {
  items: { axis: "items", items: TEN_PAGES, count: 16 },
  runs: { axis: "runs", items: TEN_PAGES, count: 16 },
  "most-items": { axis: "items", items: 10_000, count: 4 },
  "most-runs": { axis: "runs", items: 10_000, count: 4 },
};

export const mixes: Section = {
  name: "mixes",
  about: "time and heap for ten times the items, keys or runs, in a sample of the mixes of a map's features",
  cases: Object.keys(trials),
  long: true,
  printsOnly: true,
  async run({ report, quick, cases }) {
    // Otherwise the first small size pays for compiling the engine.
    for (const mix of sampleOfMixes(4, SEED)) await cpuOf(mix, "items", 200);
    const rows = [HEADER];
    for (const [, { axis, items, count }] of Object.entries(trials).filter(([name]) => cases.includes(name))) {
      const chosen = sampleOfMixes(quick ? 3 : count, SEED);
      const timed = await inSequence(chosen.length, (at) => timeMix(chosen[at] as Mix, axis, items));
      const title = titleOf(axis, items);
      for (const [key, what, unit, atMost] of measures) {
        const values = timed.map((each) => each[key]);
        report.figure(`${title}, worst of ${chosen.length} mixes: ${what}`, Math.max(...values), unit, { atMost });
        rows.push([title, what, ...summary(chosen, values, atMost)]);
      }
    }
    report.table(rows);
  },
};

const axes: Axis[] = ["items", "runs"];
const worstOf = (grown: Work): number => Math.max(...Object.values(grown));

export const everyMix: Section = {
  name: "every-mix",
  about: "counted work for ten times the items, keys or runs, in all the mixes",
  cases: axes,
  long: true,
  printsOnly: true,
  async run({ report, quick, cases }) {
    for (const axis of axes.filter((name) => cases.includes(name))) {
      let left = quick ? sampleOfMixes(3, SEED) : allMixes;
      const judged: number[] = [];
      // In a small map, tasks end in the same instant and share commits. That stops at a few pages, and a mix that it
      // takes past the target is judged at a size beyond. Work that really grows faster is further past it there.
      for (const items of [TEN_PAGES, 4 * TEN_PAGES]) {
        if (left.length === 0) break;
        const grown = await growthOfMixes(left, axis, items);
        const rows = [HEADER];
        for (const [key, what] of Object.entries(workNames) as [keyof Work, string][]) {
          const values = grown.map((each) => each[key]);
          rows.push([titleOf(axis, items), what, ...summary(left, values, MOST_GROWTH)]);
        }
        report.table(rows);
        const worst = grown.map(worstOf);
        judged.push(...worst.filter((growth) => growth <= MOST_GROWTH || items > TEN_PAGES));
        left = left.filter((_, at) => (worst[at] ?? 0) > MOST_GROWTH);
      }
      const name = `Ten times the ${axis}, worst count of ${judged.length} mixes`;
      report.figure(name, Math.max(...judged), "×", { atMost: MOST_GROWTH });
    }
  },
};
