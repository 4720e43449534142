// Cost is counted in rows and bytes. The benchmark's sections "mixes" and "growth" have the times, and larger sizes.
import { dag } from "bide";
import { expect, test } from "vitest";
import { z } from "zod";
import { growthOfMix } from "../../../bench/growth/measure.ts";
import { mixes, nameOf, sampleOfMixes } from "../../../bench/growth/mixes.ts";
import { totals, workOf } from "../../../bench/growth/work.ts";
import { kit, range, start, trigger } from "../features/support.ts";

type Totals = ReturnType<typeof totals>;

async function expectGrowth(most: number, [small, large]: [number, number], cost: (size: number) => Promise<Totals>) {
  const [before, after] = [await cost(small), await cost(large)];
  expect(after.rows / before.rows, "rows").toBeLessThanOrEqual(most);
  expect(after.bytes / before.bytes, "bytes").toBeLessThanOrEqual(most);
}

const only = (name: string) => mixes.filter((mix) => nameOf(mix) === name);
const samples = [
  ...[...only("rateLimit"), ...only("keyed circuit"), ...sampleOfMixes(5, 1)].map((mix) => ["items", mix] as const),
  ...sampleOfMixes(3, 2).map((mix) => ["runs", mix] as const),
];

// Whole pages at both sizes, since a fuller page costs more to write.
for (const [axis, mix] of samples) {
  test(`ten times the ${axis} cost at most twelve times as much: ${nameOf(mix)}`, async () => {
    const pastTwelve = async (size: number) =>
      Object.entries(await growthOfMix(mix, axis, size)).filter(([, times]) => !(times <= 12));
    // An item's cost may have a step at a small size. Growth that goes on shows at four times the size too.
    const grown = await pastTwelve(640);
    expect(grown.length === 0 ? grown : await pastTwelve(2_560)).toEqual([]);
  });
}

/** Runs with params of their own, which take turns: each has a few items poked every minute. */
async function takingTurns(runs: number, paramsLength: number) {
  let parses = 0;
  const flow = dag("flow", { params: z.object({ text: z.string() }).refine(() => ++parses) });
  const each = flow.task("list", { run: () => range(20) });
  flow.sensor("each", { each, interval: "1m", timeout: "1h", poke: ({ item }) => kit.now.getUTCMinutes() >= item / 2 });
  const work = await workOf(async () => {
    start([flow]);
    for (const run of range(runs)) await kit.trigger("flow", { params: { text: String(run).padEnd(paramsLength) } });
    await kit.advance("15m");
    return kit.usage();
  });
  expect((await kit.runs("flow")).filter(({ state }) => state === "success")).toHaveLength(runs);
  return { ...work, parses };
}

test.each([
  [4_000, ["parsed"]],
  [90_000, ["parsed", "bytes", "wire"]],
] as const)("params of %i characters cost a run no more among 40 runs than among 4: %j", async (length, counts) => {
  const [few, many] = [await takingTurns(4, length), await takingTurns(40, length)];
  expect(many.parses).toBe(10 * few.parses);
  for (const count of counts) expect(many[count] / few[count], count).toBeLessThanOrEqual(12);
});

test("two capped maps over different lists read neither list for each item", () =>
  expectGrowth(12, [1_000, 10_000], async (items) => {
    const flow = dag("flow");
    for (const side of ["a", "b"]) {
      const each = flow.task(`list-${side}`, { run: () => range(items).map((item) => `${side}-${item}`) });
      flow.task(side, { each, concurrency: 5, run: () => 1 });
    }
    await start([flow]).trigger("flow", { runId: "r" });
    expect(await kit.run("flow", "r").finish()).toMatchObject({ state: "success" });
    return totals(kit.usage());
  }));

test("a straggler's poke costs the same in a map of 100 and of 10,000", () =>
  expectGrowth(1.1, [100, 10_000], async (items) => {
    const flow = dag("flow");
    const each = flow.task("list", { run: () => range(items) });
    flow.sensor("each", { each, interval: "1m", timeout: "1d", poke: ({ item }) => item > 0 });
    start([flow]);
    const run = await trigger();
    await kit.advance("5m30s");
    const before = totals(kit.usage());
    await kit.advance("20m");
    const after = totals(kit.usage());
    expect(await run.reschedules("each", 0)).toHaveLength(26);
    return { rows: after.rows - before.rows, bytes: after.bytes - before.bytes };
  }));

test("outputs of 100 KB are written once, and neither read back nor sent to history", async () => {
  const flow = dag("flow");
  flow.task("each", { each: flow.task("list", { run: () => range(500) }), run: () => "o".repeat(100_000) });
  start([flow]);
  expect(await (await trigger()).finish()).toMatchObject({ state: "success" });
  await kit.advance("1m");
  expect(totals(kit.usage()).bytes / (500 * 100_000)).toBeCloseTo(1, 1);
});

test("a circuit's key that never fails costs history nothing", async () => {
  const flow = dag("flow");
  const each = flow.task("list", { run: () => range(640) });
  flow.task("each", { each, circuitBreaker: { maxFailures: 3, key: ({ index }) => String(index) }, run: () => 1 });
  start([flow]);
  expect(await (await trigger()).finish()).toMatchObject({ state: "success" });
  await kit.advance("1h");
  expect(kit.usage().d1RowsWritten).toBeLessThan(64);
});
