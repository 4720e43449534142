import { describe, expect, test } from "vitest";
import { cpuItems, heavyItems, longCpu } from "../../../bench/model/budgets.ts";
import { awaitedRun, circuitHop, hourlyTask } from "../../../bench/model/lone-runs.ts";
import { range, type Scenario } from "../../../bench/model/scenario.ts";
import { Trial } from "../../../bench/model/trial.ts";
import { fanOut, instantItems, slotUse } from "../../../bench/model/width.ts";
import { dag } from "../../../src/index.ts";
import { createTestKit, type PlatformOptions, type TestKit } from "../../../src/testing/index.ts";

const platforms: [string, PlatformOptions][] = [["default", {}], ...Object.entries(range)];
const valuesOf = async (scenario: Scenario, platform: PlatformOptions = {}) =>
  (await scenario(platform)).map(({ value }) => value);

describe.for(platforms)("an invocation's budgets, on the %s model", ([, platform]) => {
  test("1,000 items of 150 ms CPU run once each, and no invocation is killed", async () => {
    expect(await valuesOf(cpuItems, platform)).toEqual([1_000, 0]);
  });

  test("40 s of unbroken CPU run twice the first time, and then once", async () => {
    expect(await valuesOf(longCpu, platform)).toEqual([2, 2, 1]);
  });

  test("items of 8 s CPU run once each when the DAG has learned what they take", async () => {
    expect((await valuesOf(heavyItems, platform))[1]).toBe(6);
  });

  test("four minutes of unbroken CPU succeed the first time", async () => {
    const trial = new Trial({
      platform: { ...platform, cpuLimit: "5m" },
      shape: { chain: 1 },
      work: (kit) => kit.compute("4m"),
    });
    expect((await trial.run()).succeeded).toBe(true);
    expect((await trial.run()).startsMs).toHaveLength(1);
  });

  test("computing that hides between waits kills invocations only until the DAG is wary", async () => {
    const work = async (kit: TestKit, signal: AbortSignal) => {
      kit.compute("600ms");
      await kit.request("4s", signal);
    };
    const trial = new Trial({ platform, maxRunners: 1, shape: { map: 300 }, work });
    expect(await trial.run()).toMatchObject({ succeeded: true });
    expect(await trial.run()).toMatchObject({ succeeded: true, killed: 0 });
  });

  test("queries that others made cost no try and open no circuit, and the next run stays within the budget", async () => {
    const work = async (kit: TestKit, signal: AbortSignal) => {
      await kit.request("100ms", signal);
      kit.d1Queries(60);
    };
    const task = { circuitBreaker: { maxFailures: 1, resetDelay: "1m" } } as const;
    const trial = new Trial({ platform, maxRunners: 2, shape: { map: 300 }, task, work });
    const first = await trial.run();
    expect(first).toMatchObject({ succeeded: true, failed: 0 });
    expect(first.startsMs.length).toBeGreaterThan(300);
    expect(await trial.kit.circuit("trial", "work").history()).toEqual([]);
    expect((await trial.run()).startsMs).toHaveLength(300);
  });
});

describe.for(platforms)("the price of a runner, on the %s model", ([, platform]) => {
  test("an hourly task stays on the queue, for under $40 a million", async () => {
    const [share, dollars] = await valuesOf(hourlyTask, platform);
    expect(share).toBeGreaterThanOrEqual(90);
    expect(dollars).toBeLessThan(40);
  });

  test("a quick task that nobody waits for stays on the queue", async () => {
    const trial = new Trial({ platform, shape: { chain: 5 }, work: () => {} });
    await trial.run();
    const before = trial.kit.usage().runnersStarted;
    await trial.run();
    expect(trial.kit.usage().runnersStarted).toBe(before);
  });

  test("a long task after a fan-out goes back to the queue", async () => {
    const flow = dag("load");
    const each = flow.task("list", { run: () => Array.from({ length: 40 }, (_, item) => item) });
    const copy = flow.task("copy", { each, run: ({ signal }) => kit.request("10s", signal) });
    flow.task("transform", { after: [copy], run: ({ signal }) => kit.request("4m", signal) });
    const kit: TestKit = createTestKit({ dags: [flow], platform });
    await (await kit.trigger(flow)).finish();
    const run = await kit.trigger(flow);
    await run.finish();
    expect(await run.task("transform")).toMatchObject({ state: "success", ranOn: "queue" });
  });

  test("the list of a map that is known to be long does not wait for the queue", async () => {
    const trial = new Trial({ platform, shape: { map: 500 }, work: () => {} });
    await trial.run();
    await trial.run();
    expect((await trial.run()).listedMs).toBeLessThanOrEqual(250);
  });
});

describe("at the slow end of the model", () => {
  test("5,000 instant items never wait for the queue", async () => {
    expect(Math.max(...(await valuesOf(instantItems, range.slow)))).toBeLessThanOrEqual(5);
  });

  test("a pool's use comes near the 69% that two commits a task leave", async () => {
    expect((await valuesOf(slotUse, range.slow))[0]).toBeGreaterThanOrEqual(65);
  });

  test("a fan-out does not wait for a runner whose alarm is late", async () => {
    expect((await valuesOf(fanOut, range.slow))[0]).toBeLessThan(1_100);
  });
});

test.for([
  ["1s", 30],
  ["45s", 45],
  ["10m", 60],
] as const)(
  "a task that usually takes %s is delivered again %i s after its consumer dies",
  async ([usual, seconds]) => {
    const startsMs: number[] = [];
    const flow = dag("long");
    flow.task("work", {
      timeout: "11m",
      run: ({ signal }) => (startsMs.push(kit.now.getTime()), kit.request(usual, signal)),
    });
    const kit: TestKit = createTestKit({ dags: [flow], platform: { queueDelay: "200ms" } });
    await (await kit.trigger(flow)).finish();
    await (await kit.trigger(flow)).finish();
    const run = await kit.trigger(flow);
    await kit.advance("500ms");
    await kit.deploy({ dags: [flow] });
    await run.finish();
    expect(Math.floor((startsMs[3]! - startsMs[2]!) / 1000)).toBe(seconds);
  },
);

test.for([
  [["SIGNING"], "success"],
  [[], "queued"],
] as const)("with runners for %j, a routed task behind a slow one is %s", async ([queuesWithRunners, state]) => {
  const [slow, quick] = [dag("slow"), dag("quick")];
  slow.task("work", { queue: "SIGNING", run: ({ signal }) => kit.request("4m", signal) });
  quick.task("sign", { queue: "SIGNING", run: () => {} });
  const kit: TestKit = createTestKit({ dags: [slow, quick], platform: { queueDelay: "200ms", queuesWithRunners } });
  await kit.trigger(slow);
  await kit.advance("5s");
  const run = await kit.trigger(quick);
  await kit.advance("2s");
  expect((await run.task("sign")).state).toBe(state);
});

test("tickets that wait behind another DAG's slow task do not teach that the queue is slow", async () => {
  const [slow, quick] = [dag("slow"), dag("quick")];
  let startedAt = 0;
  slow.task("work", { run: ({ signal }) => kit.request("4s", signal) });
  quick.task("work", { run: () => void (startedAt = kit.now.getTime()) });
  const kit: TestKit = createTestKit({ dags: [slow, quick], platform: { queueDelay: "200ms" } });
  await (await kit.trigger(quick)).finish();
  const startsMs: number[] = [];
  for (let round = 0; round < 8; round++) {
    await kit.advance("1m");
    await kit.trigger(slow);
    await kit.advance("1s");
    const triggeredAt = kit.now.getTime();
    await kit.trigger(quick);
    await kit.advance("5s");
    startsMs.push(startedAt - triggeredAt);
  }
  expect(Math.min(...startsMs)).toBeGreaterThan(0);
  expect(startsMs[0]).toBeGreaterThan(500);
  expect(Math.max(...startsMs.slice(1))).toBeLessThan(100);
});

test("a task that spends a budget by itself fails with that error, and the others do not", async () => {
  const flow = dag("greedy");
  const each = flow.task("list", { run: () => [1, 1, 5_000, 1, 1, 1, 1] });
  const run = ({ item }: { item: number }) => {
    try {
      kit.d1Queries(item);
    } catch (cause) {
      throw new Error("Failed query", { cause });
    }
  };
  flow.task("query", { each, run });
  const kit = createTestKit({ dags: [flow], platform: "cloudflare" });
  const handle = await kit.trigger(flow);
  await handle.finish();
  const items = (await handle.tasks()).filter(({ mapIndex }) => mapIndex >= 0);
  expect(items.map(({ tryNumber }) => tryNumber)).toEqual([1, 1, 1, 1, 1, 1, 1]);
  expect(items.filter(({ state }) => state !== "success")).toMatchObject([
    { mapIndex: 2, state: "failed", error: { message: expect.stringContaining("Failed query") } },
  ]);
});

describe("with the model's default times", () => {
  test("200 slow tasks all run within half a second, and sooner once their runners exist", async () => {
    const [firstMs, secondMs] = await valuesOf(fanOut);
    expect(firstMs).toBeLessThanOrEqual(500);
    expect(secondMs).toBeLessThan(firstMs! / 2);
  });

  test("an awaited run begins within 250 ms, and a DAG's first waits only for its runner to be made", async () => {
    const [firstMs, secondMs] = await valuesOf(awaitedRun);
    expect(secondMs).toBeLessThanOrEqual(250);
    expect(firstMs! - secondMs!).toBeLessThanOrEqual(250);
  });

  test("a pool and a cap are four fifths in use", async () => {
    expect(Math.min(...(await valuesOf(slotUse)))).toBeGreaterThanOrEqual(80);
  });

  test("a closed circuit adds nothing to a hop", async () => {
    expect((await valuesOf(circuitHop))[1]).toBe(0);
  });

  test("an alert does not wait behind another DAG's slow task", async () => {
    const slow = dag("slow");
    slow.task("work", { run: ({ signal }) => kit.request("4m", signal) });
    const guarded = dag("guarded");
    guarded.task("call", { circuitBreaker: { maxFailures: 1, resetDelay: "1h" }, run: () => {} });
    const kit = createTestKit({ dags: [slow, guarded], alerts: [() => {}], platform: { queueDelay: "200ms" } });
    const blocker = await kit.trigger(slow);
    await kit.advance("5s");
    expect(await blocker.task("work")).toMatchObject({ state: "running", ranOn: "queue" });
    await kit.circuit("guarded", "call").open();
    await kit.advance("3s");
    expect(kit.alerts.map(({ kind }) => kind)).toEqual(["circuit_opened"]);
  });

  test("slow items that fill every runner leave a place for a poke", async () => {
    const pokes: number[] = [];
    const flow = dag("busy");
    const each = flow.task("list", { run: () => Array.from({ length: 600 }, (_, item) => item) });
    flow.task("work", { each, run: ({ signal }) => kit.request("47s", signal) });
    flow.sensor("watch", { interval: "10s", timeout: "1h", poke: () => pokes.push(kit.now.getTime()) > 8 });
    const kit: TestKit = createTestKit({ dags: [flow], maxRunners: 8, platform: "cloudflare" });
    await kit.trigger(flow);
    await kit.advance("2m");
    expect(pokes).toHaveLength(9);
    expect(Math.max(...pokes.slice(1).map((atMs, before) => atMs - pokes[before]!))).toBeLessThanOrEqual(11_000);
  });

  test("two DAGs that share a pool take their turns in order, though each hands its slots on", async () => {
    const starts: string[] = [];
    const [early, urgent] = ["early", "urgent"].map((id, priority) => {
      const flow = dag(id);
      const each = flow.task("list", { run: () => Array.from({ length: 60 }, (_, item) => item) });
      flow.task("call", {
        each,
        pool: "api",
        priority,
        run: ({ signal }) => (starts.push(id), kit.request("200ms", signal)),
      });
      return flow;
    });
    const kit: TestKit = createTestKit({
      dags: [early!, urgent!],
      pools: { api: { slots: 2 } },
      platform: "cloudflare",
    });
    const first = await kit.trigger(early!);
    await kit.advance("3s");
    await kit.trigger(urgent!);
    await first.finish();
    expect(starts.slice(starts.indexOf("urgent") + 2, starts.lastIndexOf("urgent"))).not.toContain("early");
    expect(starts.at(-1)).toBe("early");
  });

  test("a lost lease frees its pool's slot, also when a deploy has removed its task", async () => {
    const define = (hasTask: boolean) => {
      const flow = dag("shrinking");
      flow.task("kept", { run: () => {} });
      if (hasTask)
        flow.task("removed", {
          pool: "api",
          run: ({ signal }) => kit.request("5s", signal).then(() => kit.compute("31s")),
        });
      return { dags: [flow], pools: { api: { slots: 1 } } };
    };
    const kit: TestKit = createTestKit({ ...define(true), platform: "cloudflare" });
    await kit.trigger("shrinking");
    await kit.advance("10s");
    expect((await kit.pool("api").get()).used).toBe(1);
    await kit.deploy(define(false));
    await kit.advance("1m");
    expect((await kit.pool("api").get()).used).toBe(0);
  });
});
