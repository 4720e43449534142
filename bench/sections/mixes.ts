// Every mix of a map's features at one size and at ten times that, in Node on the test kit's platform.
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { halfDone, totals, usageOfMix } from "../growth/measure.ts";
import { type Axis, type Mix, mixes as allMixes, nameOf, sampleOfMixes } from "../growth/mixes.ts";
import type { Rig } from "../growth/rig.ts";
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

async function costOf(mix: Mix, axis: Axis, items: number): Promise<Record<"cpu" | "rows" | "bytes", number>> {
  const begin = cpuMs();
  const usage = await usageOfMix(mix, axis, items, false);
  return { cpu: cpuMs() - begin, ...totals(usage) };
}

async function growthOf(mix: Mix, axis: Axis, items: number): Promise<Record<string, number>> {
  const [small, large] = [await costOf(mix, axis, items / 10), await costOf(mix, axis, items)];
  // One collection can double a small run's time, or a neighbour a large one's.
  for (let again = 0; again < 2 && large.cpu > MOST_GROWTH * small.cpu; again++) {
    large.cpu = Math.min(large.cpu, (await costOf(mix, axis, items)).cpu);
    small.cpu = median([small.cpu, ...(await inSequence(2, async () => (await costOf(mix, axis, items / 10)).cpu))]);
  }
  const heap = await objectHeapMb(await halfDone(mix, axis, items));
  return { cpu: large.cpu / small.cpu, rows: large.rows / small.rows, bytes: large.bytes / small.bytes, heap };
}

const measures = [
  ["cpu", "CPU time", "×", MOST_GROWTH],
  ["rows", "rows", "×", MOST_GROWTH],
  ["bytes", "bytes", "×", MOST_GROWTH],
  ["heap", "the object's heap", "MB", 64],
] as const;

/** The small size of the first two is one whole page. */
const trials: Record<string, { axis: Axis; items: number; count: number }> = {
  items: { axis: "items", items: 640, count: 48 },
  runs: { axis: "runs", items: 640, count: 48 },
  "most-items": { axis: "items", items: 10_000, count: 4 },
  "most-runs": { axis: "runs", items: 10_000, count: 4 },
};

const measureMixes =
  (takesAll: boolean): Section["run"] =>
  async ({ report, quick, cases }) => {
    // Otherwise the first small size pays for compiling the engine.
    for (const mix of sampleOfMixes(4, SEED)) await costOf(mix, "items", 200);
    const rows = [["Ten times", "Measure", "Median", "Mixes past the target", "The worst mix"]];
    for (const [, { axis, items, count }] of Object.entries(trials).filter(([name]) => cases.includes(name))) {
      const chosen = sampleOfMixes(quick ? 3 : takesAll && items < 10_000 ? allMixes.length : count, SEED);
      const grown = await inSequence(chosen.length, (at) => growthOf(chosen[at] as Mix, axis, items));
      const title = `To ${formatNumber(axis === "items" ? items : items / 2)} ${axis}`;
      for (const [key, what, unit, atMost] of measures) {
        const values = grown.map((each) => each[key] ?? NaN);
        const worst = Math.max(...values);
        report.figure(`${title}, worst of ${chosen.length} mixes: ${what}`, worst, unit, { atMost });
        const past = values.filter((value) => value > atMost).length;
        rows.push([
          title,
          what,
          formatNumber(median(values)),
          String(past),
          nameOf(chosen[values.indexOf(worst)] as Mix),
        ]);
      }
    }
    report.table(rows);
  };

export const mixes: Section = {
  name: "mixes",
  about: "ten times the items, keys or runs, for a sample of the mixes of a map's features",
  cases: Object.keys(trials),
  long: true,
  printsOnly: true,
  run: measureMixes(false),
};

export const everyMix: Section = {
  ...mixes,
  name: "every-mix",
  about: "the same for all of them",
  run: measureMixes(true),
};
