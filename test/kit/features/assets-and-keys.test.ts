import { asset, type DagOptions, dag, SkipError, type TaskContext } from "bide";
import { describe, expect, test } from "vitest";
import { advanceTo, down, kit, runOf, runStates, service, start, startTask, takes } from "./support.ts";

describe("assets", () => {
  const [orders, rates] = [asset("orders"), asset("rates")];

  function startAssets(schedule: DagOptions["schedule"], answer?: (context: TaskContext) => unknown) {
    const reader = service(answer);
    const [ordersFlow, ratesFlow, flow] = [dag("orders"), dag("rates"), dag("flow", { schedule })];
    ordersFlow.task("load", { updates: [orders], run: () => 1 });
    ratesFlow.task("load", { updates: [rates], run: () => 1 });
    flow.task("read", { run: reader.call });
    start([ordersFlow, ratesFlow, flow]);
    return () => reader.calls.map(({ assets }) => assets.map(({ asset, count }) => `${count} ${asset}`).join(", "));
  }

  async function update(...dagIds: string[]) {
    for (const dagId of dagIds) await kit.trigger(dagId);
    await kit.advance("1m");
  }

  test("any: a burst merges into one run", async () => {
    const seen = startAssets({ any: [orders, rates] });
    await update("orders", "orders", "rates");
    await update("rates");
    expect(seen()).toEqual(["2 orders, 1 rates", "1 rates"]);
  });

  test("all: each must be updated again after a run", async () => {
    const seen = startAssets({ all: [orders, rates] });
    await update("orders", "rates");
    await update("orders");
    await update("orders");
    expect(seen()).toHaveLength(1);
    await update("rates");
    expect(seen()).toEqual(["1 orders, 1 rates", "2 orders, 1 rates"]);
  });

  test("updates during a run, or a pause, are kept for the next", async () => {
    const seen = startAssets(orders, takes("4m"));
    for (let minute = 0; minute < 3; minute++) await update("orders");
    await advanceTo("1h");
    await kit.pause("flow");
    await update("orders", "orders", "orders");
    await advanceTo("100d");
    await kit.unpause("flow");
    await kit.advance("1m");
    expect(seen()).toEqual(["1 orders", "2 orders", "3 orders"]);
  });

  test("a steady stream does not put the run off for ever", async () => {
    const seen = startAssets(orders);
    for (let step = 0; step < 30; step++) {
      await kit.trigger("orders");
      await kit.advance("500ms");
    }
    expect(seen().length).toBeGreaterThan(0);
  });

  test.each([new Error("Broken"), new SkipError()])("a task that throws %s updates nothing", async (error) => {
    const seen = startAssets(orders);
    kit.replace("orders", "load", () => Promise.reject(error));
    await update("orders");
    expect(seen()).toEqual([]);
  });
});

describe("ordering keys", () => {
  async function deliver(steps: string[], answer: (context: TaskContext) => unknown, options: DagOptions = {}) {
    const worker = service(answer);
    const webhook: DagOptions["webhook"] = { scheme: "custom", verify: () => true, key: ({ body }) => String(body)[0] };
    startTask({ retries: 1, retryDelay: "1h", run: worker.call }, { ...options, webhook });
    const runIds = [];
    for (const step of steps) runIds.push((await kit.webhook("flow", { body: JSON.stringify(step) }))?.runId ?? "");
    return { worker, runs: runIds.map(runOf), order: () => worker.calls.map(({ params }) => params).join(" ") };
  }

  test("the next run waits through the retries of the one before, and goes on after its failure", async () => {
    const { order, worker } = await deliver(["a1", "a2", "b1"], ({ params }) => params !== "a1" || down());
    await advanceTo("2h");
    expect([order(), worker.times()]).toEqual(["a1 b1 a1 a2", "0s 0s 1h 1h"]);
  });

  test("cancelling one in the middle of the line keeps the others in order", async () => {
    const { runs, order, worker } = await deliver(["a1", "a2", "a3", "a4"], takes("1m"));
    await runs[1]?.cancel();
    await advanceTo("1h");
    expect([order(), worker.times()]).toEqual(["a1 a3 a4", "0s 1m 2m"]);
  });

  test("a run that waits for its key takes none of maxActiveRuns", async () => {
    await deliver(["a1", "a2", "a3", "b1"], takes("1m"), { maxActiveRuns: 2 });
    expect(await runStates()).toBe("running queued queued running");
  });

  test("a cleared run does not run beside a later one of its key", async () => {
    const { runs, worker } = await deliver(["a1", "a2"], takes("2m"));
    await advanceTo("3m");
    await runs[0]?.clear();
    await advanceTo("1h");
    expect(worker.times()).toBe("0s 2m 4m");
  });
});
