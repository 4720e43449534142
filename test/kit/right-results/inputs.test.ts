import { asset, dag } from "bide";
import { expect, test } from "vitest";
import { z } from "zod";
import { down, kit, range, runStates, service, start, stateOf, takes, trigger } from "../features/support.ts";

/** `b` maps over `a`, which maps over [0, 1, 2]. */
function mapOverMap(options: object = {}) {
  const [a, b] = [service(({ item }) => `old ${String(item)}`), service(({ item }) => item)];
  const flow = dag("flow");
  const list = flow.task("list", { run: () => range(3) });
  flow.task("b", { each: flow.task("a", { each: list, run: a.call }), run: b.call, ...options });
  start([flow]);
  return { a, b, items: () => b.calls.map(({ item }) => item) };
}

test("an item that is cleared with its source waits for it, and gets its new output", async () => {
  const { a, items } = mapOverMap();
  const run = await trigger();
  a.answer = takes("1m", () => "new");
  await run.clear({ taskIds: ["a", "b"], mapIndex: 1 });
  expect(await run.task("b", 1)).toMatchObject({ state: "pending", waitingOn: { kind: "upstream" } });
  expect((await run.finish()).state).toBe("success");
  expect(items()).toEqual(["old 0", "old 1", "old 2", "new"]);
});

test("if that source fails the item does not run, until the source is mended", async () => {
  const { a, items } = mapOverMap();
  const run = await trigger();
  a.answer = down;
  await run.clear({ taskIds: ["a", "b"], mapIndex: 1 });
  expect(await run.states()).toMatchObject({ a: "failed", b: "upstream_failed" });
  a.answer = () => "new";
  await run.clear({ taskIds: ["a"], mapIndex: 1 });
  expect(await stateOf(run)).toBe("success");
  expect(items()).toEqual(["old 0", "old 1", "old 2", "new"]);
});

test.for([
  ["skipped", undefined, null],
  ["success", "by hand", "by hand"],
] as const)("an item gets what its source holds when it starts, after a mark as %s", async ([state, output, item]) => {
  const { b, items } = mapOverMap({ concurrency: 1 });
  b.answer = takes("1m");
  const run = await trigger();
  await run.mark("a", state, { mapIndex: 1, output });
  expect((await run.finish()).state).toBe("success");
  expect(items()).toHaveLength(3);
  expect(items()).toEqual(expect.arrayContaining(["old 0", item, "old 2"]));
});

test("an item whose source was marked with no output fails alone, and runs once it has one", async () => {
  const { a, items } = mapOverMap();
  a.answer = ({ item }) => (item === 1 ? down() : item);
  const run = await trigger();
  await run.mark("a", "success", 1);
  expect((await run.task("b", 1)).error?.message).toMatch(/"a\[1\]".*no output/);
  await run.mark("a", "success", { mapIndex: 1, output: 7 });
  expect(await stateOf(run)).toBe("success");
  expect(items()).toEqual([0, 2, 7]);
});

test("a cleared item does not run while an input of its task has been taken back", async () => {
  const seen = service();
  const flow = dag("flow");
  const [rate, list] = [flow.task("rate", { run: () => 2 }), flow.task("list", { run: () => [1] })];
  flow.task("convert", { after: [rate], each: list, run: seen.call });
  start([flow]);
  const run = await trigger();
  await run.mark("rate", "failed");
  await run.clear({ taskIds: ["convert"], mapIndex: 0 });
  expect((await run.states()).convert).toBe("upstream_failed");
  expect(seen.calls).toHaveLength(1);
});

test("an item cannot be named without its task", async () => {
  mapOverMap();
  await expect((await trigger()).clear({ mapIndex: 1 })).rejects.toThrow(/taskIds/);
});

function markedTotal() {
  const table = asset("table");
  const flow = dag("flow");
  const total = flow.task("total", { updates: [table], run: (): number => down() });
  flow.task("reads", {
    after: [total],
    retries: 3,
    circuitBreaker: { maxFailures: 1 },
    run: (c) => c.inputs.total + 1,
  });
  flow.task("catches", { after: [total], run: async ({ inputs }) => (async () => inputs.total)().catch(() => 0) });
  flow.task("asks", { after: [total], when: ({ inputs }) => inputs.total > 0, run: () => "yes" });
  flow.task("follows", { after: [total], run: () => "ran" });
  const reader = dag("reader", { schedule: table });
  reader.task("read", { run: () => 1 });
  start([flow, reader]);
  return trigger();
}

test("a mark's output is what readers get, and the task's assets are updated", async () => {
  const run = await markedTotal();
  await run.mark("total", "success", { output: 41 });
  expect(await stateOf(run)).toBe("success");
  expect((await run.task("reads")).output).toBe(42);
  expect((await run.mark("total", "success", { output: 41 })).changed).toEqual([]);
  await kit.advance("5s");
  expect(await runStates("reader")).toBe("success");
});

test("without an output, a task that reads it fails and says so, and one that only follows runs", async () => {
  const run = await markedTotal();
  await run.mark("total", "success");
  expect(await run.states()).toMatchObject({ reads: "failed", catches: "failed", asks: "failed", follows: "success" });
  expect(await run.task("reads")).toMatchObject({ tryNumber: 1, error: { message: expect.stringMatching(/"total"/) } });
  expect((await kit.circuit("flow", "reads").get()).failureCount).toBe(0);
  await run.mark("total", "success", { output: 1 });
  expect(await stateOf(run)).toBe("success");
});

test("a map that is marked success with an item missing gives no partial list", async () => {
  const flow = dag("flow");
  const list = flow.task("list", { run: () => [1, 2] });
  const parts = flow.task("parts", { each: list, run: ({ item }) => (item === 1 ? item : down()) });
  flow.task("sum", { after: [parts], run: ({ inputs }) => inputs.parts });
  start([flow]);
  const run = await trigger();
  await run.mark("parts", "success");
  expect((await run.task("sum")).error?.name).toBe("MissingOutput");
  await expect(run.mark("parts", "success", { output: 3 })).rejects.toThrow(/gives a list/);
  await run.mark("parts", "success", { output: [1, 5] });
  expect((await run.task("sum")).output).toEqual([1, 5]);
});

test("a mark's output must be one that the task could have given", async () => {
  const flow = dag("flow");
  flow.waitForEvent("approval", { schema: z.object({ ok: z.boolean() }), timeout: "1d" });
  start([flow]);
  const run = await trigger();
  await expect(run.mark("approval", "success", { output: { ok: "yes" } })).rejects.toThrow(/ok/);
  await expect(run.mark("approval", "failed", { output: { ok: true } })).rejects.toThrow(/has none/);
  await expect(run.mark("approval", "success", { output: NaN })).rejects.toThrow(/NaN/);
});

test("inputs over the limit fail only the task that reads them", async () => {
  const flow = dag("flow");
  const list = flow.task("list", { run: () => range(20) });
  const big = flow.task("big", { each: list, run: () => "x".repeat(500_000) });
  flow.task("done", { after: [big, list], run: ({ inputs }) => inputs.list.length });
  flow.task("reads", { after: [big], run: ({ inputs }) => inputs.big.length });
  start([flow]);
  const run = await trigger();
  expect(await run.task("done")).toMatchObject({ state: "success", output: 20 });
  expect((await run.task("reads")).error?.name).toBe("InputsTooLarge");
});

test("a run says which of its results are from before a repair upstream", async () => {
  const flow = dag("flow");
  flow.task("report", { after: [flow.task("load", { run: () => 1 })], run: () => 1 });
  start([flow]);
  const run = await trigger();
  await run.clear({ taskIds: ["load"] });
  expect((await run.get()).note).toMatch(/Not run again.*report/);
  await run.clear({ taskIds: ["report"] });
  expect((await run.get()).note).toBeNull();
});

test.for([
  ["is under way", "1m"],
  ["has ended, and the same item of it is cleared", "1h"],
] as const)(
  "a clear of one item takes back a marked list, and the map over it starts again if it %s",
  async ([, wait]) => {
    const { a, b, items } = mapOverMap({ concurrency: 1 });
    a.answer = ({ item }) => (item === 1 ? down() : `real ${String(item)}`);
    b.answer = takes("2m", ({ item }) => item);
    const run = await trigger();
    await run.mark("a", "success", { output: ["w", "x", "y", "z"] });
    await kit.advance(wait);
    a.answer = () => "real 1";
    b.calls.length = 0;
    await run.clear({ taskIds: wait === "1m" ? ["a"] : ["a", "b"], mapIndex: 1 });
    expect((await run.finish()).state).toBe("success");
    expect(items()).toEqual(["real 0", "real 1", "real 2"]);
    expect((await run.task("b")).output).toEqual(["real 0", "real 1", "real 2"]);
  },
);
