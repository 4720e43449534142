import { type DagHandle, dag } from "bide";
import { expect, test } from "vitest";
import { z } from "zod";
import { down, ending, kit, range, runStates, start, stateOf, trigger } from "../features/support.ts";
import { counter } from "./support.ts";

function startPair(options: { wait?: false; retries?: number } = {}) {
  const world = { failing: new Set<string>(), calls: counter() };
  const work = (name: string, value: number) => (world.calls.add(name), world.failing.has(name) ? down() : value);
  const child = dag("child", { params: z.object({ n: z.number() }) });
  const first = child.task("first", { run: ({ params }) => work("first", params.n) });
  const extra = child.task("extra", { run: () => work("extra", 0) });
  const nap = child.sleep("nap", { after: [first], duration: "1h" });
  const last = child.task("last", { after: [first, nap], run: ({ inputs }) => work("last", inputs.first * 2) });
  child.task("tidy", { after: [extra], triggerRule: "all_done", run: () => {} });
  const flow = dag("flow");
  flow.task("call", {
    retries: options.retries,
    run: async ({ step }) => {
      if (options.wait === false) return step.call("it", child, { params: { n: 2 }, wait: false });
      return step.call("it", child, { params: { n: 2 } });
    },
  });
  start([flow, child]);
  return { ...world, last, child: async () => kit.run(child, (await kit.runs(child))[0]!.runId) };
}

test("a call gives the child's outputs, and each run links to the other", async () => {
  const { child } = startPair();
  const run = await trigger("r");
  const { runId } = await child();
  expect((await run.task("call")).waitingOn).toMatchObject({ kind: "run", step: "it" });
  expect(await ending(run)).toBe("success at 1h");
  expect((await run.task("call")).output).toEqual({ runId, state: "success", outputs: { last: 4 } });
  expect((await run.steps("call"))[0]?.run).toEqual({ dagId: "child", runId });
  expect(await (await child()).get()).toMatchObject({
    trigger: "call",
    calledBy: { dagId: "flow", runId: "r", taskId: "call", mapIndex: -1, step: "it" },
  });
});

test("with wait: false it gives the id at once", async () => {
  const { child } = startPair({ wait: false });
  const run = await trigger();
  expect([await ending(run), (await run.task("call")).output]).toEqual([
    "success at 0s",
    { runId: (await child()).runId },
  ]);
  expect(await ending(await child())).toBe("success at 1h");
});

test.each(["retry", "clear"])("a %s of the caller clears what failed in the same child", async (how) => {
  const { failing, calls } = startPair({ retries: how === "retry" ? 1 : 0 });
  failing.add("last");
  const run = await trigger();
  await kit.advance("1h10s");
  expect((await run.task("call")).error?.message).toMatch(/of DAG "child" failed. Task "last": The service is down/);
  failing.clear();
  if (how === "clear") await run.clear();
  expect((await run.finish()).state).toBe("success");
  expect([calls.all, (await kit.runs("child")).length]).toEqual([{ first: 1, extra: 1, last: 2 }, 1]);
});

test("a degraded child degrades its caller, and a clear repairs both", async () => {
  const { failing, calls } = startPair();
  failing.add("extra");
  const run = await trigger();
  expect((await run.finish()).state).toBe("degraded");
  failing.clear();
  await run.clear();
  expect([(await run.finish()).state, calls.all]).toEqual(["success", { first: 1, extra: 2, last: 1 }]);
});

test("a caller that starts over has its child do the work again", async () => {
  const { calls } = startPair();
  const run = await trigger();
  await run.finish();
  await run.clear();
  expect([await ending(run), calls.all.last, (await kit.runs("child")).length]).toEqual(["success at 2h", 2, 1]);
});

test("a cancel reaches the child, and a clear takes both up again", async () => {
  const { child, calls } = startPair();
  const run = await trigger();
  await run.cancel();
  expect((await (await child()).get()).state).toBe("cancelled");
  await run.clear();
  expect([(await run.finish()).state, calls.all.first]).toEqual(["success", 1]);
});

test("a child that is cancelled fails its caller", async () => {
  const { child } = startPair();
  const run = await trigger();
  await (await child()).cancel();
  expect((await run.task("call")).error?.name).toBe("RunCancelledError");
});

test("a task calls a thousand children at once", async () => {
  const child = dag("child", { params: z.object({ n: z.number() }) });
  const double = child.task("double", { run: ({ params }) => params.n * 2 });
  const flow = dag("flow");
  flow.task("call", {
    run: async ({ step }) => {
      const calls = range(1000).map((n) => step.call(`child ${n}`, child, { params: { n }, outputs: [double] }));
      return (await Promise.all(calls)).reduce((total, { outputs }) => total + (outputs.double ?? NaN), 0);
    },
  });
  start([flow, child]);
  const run = await trigger();
  await run.finish();
  expect([(await run.task("call")).output, (await kit.runs(child)).length]).toEqual([999_000, 1000]);
});

test.each([
  [{}, /Calls nest 8 deep at most/, 9],
  [{ maxActiveRuns: 2 }, /would wait for this one for ever/, 2],
])("a DAG that calls itself is stopped: %o", async (options, message, runs) => {
  const flow = dag("flow", options);
  flow.task("call", { run: ({ step }): unknown => step.call("again", flow as DagHandle) });
  start([flow]);
  const run = await trigger();
  expect((await run.finish()).state).toBe("failed");
  const all = await kit.runs(flow);
  expect((await kit.run(flow, all.at(-1)!.runId).task("call")).error?.message).toMatch(message);
  expect(all).toHaveLength(runs);
});

test("a call with wrong params, or of a DAG that is not deployed, says so", async () => {
  const [child, flow] = [dag("child", { params: z.object({ n: z.number() }) }), dag("flow")];
  child.task("work", { run: () => 1 });
  flow.task("params", { run: ({ step }) => step.call("it", child, { params: { n: "1" as never } }) });
  flow.task("missing", { run: ({ step }) => step.call("it", child, { params: { n: 1 }, wait: false }) });
  start([flow]);
  const run = await trigger();
  expect((await run.task("params")).error?.message).toMatch(/Invalid params for DAG "child": n/);
  expect((await run.task("missing")).error?.message).toMatch(/"child" is not in the deployed code/);
});

function startWaiter(schedule?: string) {
  const world = { isDown: false };
  const source = dag("source", { schedule });
  source.task("load", {
    after: [source.sleep("nap", { duration: "1h" })],
    run: () => (world.isDown ? down() : "rows"),
  });
  const flow = dag("flow");
  flow.task("call", { run: ({ step }) => step.waitForRun("source", source, { timeout: "1d" }) });
  start([flow, source]);
  return world;
}

test("waitForRun waits for the tick of its date, also through a failure and its repair", async () => {
  const world = startWaiter("0 6 * * *");
  world.isDown = true;
  const run = await kit.trigger("flow", { logicalDate: "2027-01-01T06:00:00Z" });
  await kit.advance("8h");
  world.isDown = false;
  await kit.run("source", "scheduled__2027-01-01T06:00:00Z").clear({ onlyFailed: true });
  expect(await ending(run)).toBe("success at 8h");
  expect((await run.task("call")).output).toMatchObject({ outputs: { load: "rows" } });
});

test.each([undefined, "2026-05-01"])(
  "waitForRun finds a run that ended long before, and no other: %s",
  async (logicalDate) => {
    startWaiter();
    const source = await (await kit.trigger("source", { logicalDate })).finish();
    await kit.advance("1h");
    expect(await ending(await kit.trigger("flow", { logicalDate: source.logicalDate }))).toBe("success at 2h");
    const other = await trigger();
    expect([await ending(other), (await other.task("call")).error?.name]).toEqual(["failed at 1d2h", "TimeoutError"]);
  },
);

test("the child of a caller that failed goes on, until the caller's run is deleted", async () => {
  const child = dag("child");
  child.sleep("nap", { duration: "1h" });
  const flow = dag("flow");
  flow.task("call", { run: ({ step }) => Promise.all([step.call("it", child), step("other", down)]) });
  start([flow, child]);
  const run = await trigger();
  expect([await stateOf(run), await runStates("child")]).toEqual(["failed", "running"]);
  await run.delete();
  expect(await runStates("child")).toBe("cancelled");
});
