import { dag } from "bide";
import { createTestKit, type TestKitOptions } from "bide/testing";
import { expect, test } from "vitest";
import { cpuItems } from "../../../bench/model/budgets.ts";
import { range } from "../../../bench/model/scenario.ts";
import { kit, start, startTask } from "../features/support.ts";

const onModel = { platform: "cloudflare", maxRunners: 0 } as const;
const realWork = () => new Promise((resolve) => setImmediate(resolve));

test.each([
  ["aws", 'platform must be "cloudflare", or an object'],
  [null, 'platform must be "cloudflare", or an object'],
  [{ queueDealy: "2s" }, 'unknown option "platform.queueDealy". Did you mean "queueDelay"?'],
  [{ callTime: 30 }, "platform.callTime must be a duration with its unit"],
  [{ cpuLimit: "6m" }, "platform.cpuLimit must be 5m or less"],
  [{ lateAlarms: 2 }, "platform.lateAlarms must be a number from 0 to 1"],
])("the platform %j is refused", (platform, message) => {
  expect(() => createTestKit({ dags: [], platform } as TestKitOptions)).toThrow(message);
});

test("budgets can be spent only inside a task, in whole numbers", () => {
  start([], onModel);
  expect(() => kit.compute("1s")).toThrow("compute() works only inside a task");
  expect(() => kit.subrequests(-1)).toThrow("must be a whole number of 0 or more, but is -1");
});

test("a run takes the queue's delay and its task's time", async () => {
  const flow = startTask({ run: () => kit.compute("3s") }, {}, { ...onModel, platform: { queueDelay: "7s" } });
  const { state, createdAt, endedAt } = await (await kit.trigger(flow)).finish();
  expect(state).toBe("success");
  expect((Date.parse(endedAt!) - Date.parse(createdAt)) / 1000).toBeCloseTo(10, 0);
});

test("a task finds its invocation after any await, and does not go on past its CPU", async () => {
  const reached: string[] = [];
  const flow = startTask(
    {
      async run({ signal }) {
        await realWork();
        kit.compute("3s");
        await kit.sleep("1s", signal);
        reached.push("first");
        kit.compute("3s");
        reached.push("second");
      },
    },
    {},
    { ...onModel, platform: { cpuLimit: "5s" } },
  );
  await kit.trigger(flow);
  await kit.advance("10s");
  expect(reached).toEqual(["first"]);
  expect(kit.usage()).toMatchObject({ killedInvocations: 1, workerCpuSeconds: 5, onQueue: 1 });
});

test("tasks in one invocation share its budgets, and another invocation has its own", async () => {
  const refused: string[] = [];
  const spend = async () => {
    await realWork();
    try {
      kit.d1Queries(600);
    } catch (error) {
      refused.push((error as Error).message);
    }
  };
  const flows = ["a", "b"].map((id) => dag(id));
  for (const flow of flows) flow.task("call", { run: spend });
  for (const batchSize of [1, 10]) {
    start(flows, { ...onModel, platform: { batchSize } });
    const runs = await Promise.all(flows.map((flow) => kit.trigger(flow)));
    for (const run of runs) await run.finish();
    expect(refused).toEqual(batchSize === 1 ? [] : ["Too many API requests by single worker invocation."]);
  }
});

test("a task's requests go six at a time", async () => {
  const flow = startTask(
    {
      async run({ signal }) {
        const startMs = +kit.now;
        await Promise.all(Array.from({ length: 13 }, () => kit.request("1s", signal)));
        return +kit.now - startMs;
      },
    },
    {},
    onModel,
  );
  const run = await kit.trigger(flow);
  await run.finish();
  expect((await run.task("call")).output).toBe(3_000);
});

test("without a platform nothing is limited, and computing takes no time", async () => {
  const flow = startTask({
    run() {
      kit.compute("10m");
      kit.subrequests(1e6);
      kit.d1Queries(1e6);
    },
  });
  expect((await (await kit.trigger(flow)).get()).state).toBe("success");
  expect(kit.usage()).toMatchObject({ killedInvocations: 0, workerCpuSeconds: 600 });
});

test("on the model a task can call the kit, a refusal arrives, and a deploy may come at once", async () => {
  const [parent, child] = [dag("parent"), dag("child")];
  parent.task("call", { run: async () => (await kit.trigger(child)).runId });
  child.task("call", { run: () => 1 });
  start([parent, child], { ...onModel, patience: "1h" });
  await kit.advance("270ms");
  await kit.deploy({ dags: [parent, child] });
  await expect(kit.run(parent, "unknown").get()).rejects.toThrow("unknown");
  expect((await (await kit.trigger(parent)).finish()).state).toBe("success");
  expect(await kit.runs(child)).toHaveLength(1);
});

test.each([undefined, "cloudflare"] as const)("usage counts a run on the platform %s", async (platform) => {
  const flow = startTask({ run: () => "x".repeat(50_000) }, {}, { platform, maxRunners: 0 });
  await kit.trigger(flow);
  await kit.advance("1m");
  const { runnerSeconds, runnersStarted, onRunners, killedInvocations, workerCpuSeconds, objectSeconds, ...used } =
    kit.usage();
  expect([runnerSeconds, runnersStarted, onRunners, killedInvocations, workerCpuSeconds]).toEqual([0, 0, 0, 0, 0]);
  expect(Object.entries(used).filter(([, count]) => !(count > 0))).toEqual([]);
  expect(used).toMatchObject({ onQueue: 1, queueOperations: 3, workerRequests: 2 });
  expect(used.bytesWritten).toBeGreaterThan(50_000);
  expect(used.dollars).toBeGreaterThan((used.rowsWritten + used.d1RowsWritten + 1.6 * objectSeconds) / 1e6);
});

test("waiting for a run to finish is not billed", async () => {
  async function usageAfter(watch: boolean) {
    const flow = startTask({ run: ({ signal }) => kit.request("1m", signal) }, {}, onModel);
    const run = await kit.trigger(flow);
    if (watch) await run.finish();
    await kit.advanceTo("2027-01-01T01:00:00Z");
    if (!watch) await run.get();
    const { requests, workerRequests, objectSeconds } = kit.usage();
    return { requests, workerRequests, objectSeconds };
  }
  expect(await usageAfter(true)).toEqual(await usageAfter(false));
});

test("a scenario of the benchmark gives the same figures each time", async () => {
  const figures = await cpuItems(range.slow);
  expect(figures[0]?.value).toBeGreaterThanOrEqual(1_000);
  expect(await cpuItems(range.slow)).toEqual(figures);
});
