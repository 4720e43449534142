// Steps with circuits, sensors, deploys and retention.
import { dag, type TaskContext } from "bide";
import { expect, onTestFinished, test, vi } from "vitest";
import { MemoryStore } from "../../../src/testing/platform/store.ts";
import { down, ending, kit, range, start, startTask, trigger } from "../features/support.ts";
import { counter, stepsOf } from "./support.ts";

function startGuarded(whenOpen: "skip" | "wait") {
  const world = { isDown: false, calls: counter() };
  startTask({
    circuitBreaker: { maxFailures: 1, resetDelay: "3h", whenOpen },
    async run({ step, runId }) {
      await step("submit", () => (world.calls.add(runId), world.isDown && down()));
      await step.sleep("nap", "1h");
      await step("fetch", () => world.isDown && down());
    },
  });
  return world;
}

test("a task that wakes to an open circuit waits for it, and goes on from its steps", async () => {
  const world = startGuarded("wait");
  const sleeper = await trigger("sleeper");
  world.isDown = true;
  await trigger("opener");
  world.isDown = false;
  await kit.advance("2h");
  expect((await sleeper.task("call")).waitingOn?.kind).toBe("circuit");
  expect([await ending(sleeper), world.calls.all.sleeper]).toEqual(["success at 3h", 1]);
  expect((await kit.circuit("flow", "call").get()).state).toBe("closed");
});

test("a task that a circuit skipped half way is replayed from its steps", async () => {
  const world = startGuarded("skip");
  const [sleeper, circuit] = [await trigger("sleeper"), kit.circuit("flow", "call")];
  await circuit.open();
  expect(await ending(sleeper)).toBe("degraded at 1h");
  await circuit.reset();
  await circuit.replay();
  expect([await ending(sleeper), world.calls.all]).toEqual(["success at 1h", { sleeper: 1 }]);
});

test("a probe that leaves to wait does not keep the circuit from others", async () => {
  const world = startGuarded("wait");
  world.isDown = true;
  await trigger("opener");
  world.isDown = false;
  const runs = [await trigger("a"), await trigger("b")];
  for (const run of runs) expect(await ending(run)).toBe("success at 4h");
  expect((await kit.circuit("flow", "call").get()).state).toBe("closed");
});

function startSensor(poke: (context: TaskContext) => unknown) {
  const flow = dag("flow");
  flow.sensor("call", { interval: "1m", timeout: "1h", poke });
  start([flow]);
}

test("a sensor's steps last through its pokes, and its state is committed with its success", async () => {
  const calls = counter();
  startSensor(async ({ step, state }) => {
    const job = await step("submit", () => calls.add("submit"));
    state.set("pokes", calls.add("poke"));
    return calls.all.poke === 4 && job;
  });
  const run = await trigger();
  expect(await kit.state("flow").all()).toEqual({});
  expect([await ending(run), calls.all]).toEqual(["success at 3m", { submit: 1, poke: 4 }]);
  expect(await kit.state("flow").all()).toEqual({ pokes: 4 });
});

test("a sensor's timeout also ends a wait in a step", async () => {
  startSensor(({ step }) => step.waitForEvent("it", { timeout: "1d" }));
  expect(await ending(await trigger())).toBe("failed at 1h");
});

test("a deploy loses only the step that was running, and waits and children go on in the new code", async () => {
  const calls = counter();
  const version = (name: string) => {
    const [flow, child] = [dag("flow"), dag("child")];
    child.task("last", { after: [child.sleep("nap", { duration: "1h" })], run: () => name });
    flow.task("call", {
      async run({ step }) {
        const first = await step("first", () => (calls.add("first"), name));
        const slow = await step("slow", ({ signal }) => (calls.add("slow"), kit.sleep("1m", signal).then(() => name)));
        return [first, slow, (await step.call("child", child)).outputs.last, name];
      },
    });
    return [flow, child];
  };
  start(version("one"));
  const run = await trigger();
  await kit.deploy({ dags: version("two") });
  await kit.advance("10m");
  expect(await stepsOf(run)).toBe("first:success slow:success child:waiting");
  await kit.deploy({ dags: version("three") });
  await run.finish();
  expect(await run.task("call")).toMatchObject({ output: ["one", "two", "three", "three"], tryNumber: 1 });
  expect([calls.all, (await kit.runs("child")).length]).toEqual([{ first: 1, slow: 2 }, 1]);
});

test.each(["success", "failed", "cancelled"])(
  "a pruned run leaves its state and no row of its steps: %s",
  async (end) => {
    const puts = vi.spyOn(MemoryStore.prototype, "put");
    onTestFinished(() => puts.mockRestore());
    const keysUnder = (prefix: string) =>
      [...new Set(puts.mock.contexts as MemoryStore[])].flatMap((store) =>
        store.list({ prefix, limit: 1e6 }).map(([key]) => key),
      );
    const [flow, child, never] = [dag("flow"), dag("child"), dag("never")];
    for (const other of [child, never]) other.sleep("nap", { duration: "1h" });
    flow.task("call", {
      each: flow.task("list", { run: () => range(70) }),
      async run({ step, state, item }) {
        if (item === 0) state.set("kept", true);
        await step("large", () => "x".repeat(50_000));
        await step.waitForEvent("early", { timeout: "1m" }).catch(() => {});
        await Promise.race([step.call("child", child), step.waitForRun("loser", never, { timeout: "2h" })]);
        if (end === "failed") down();
      },
    });
    start([flow, child, never], { retention: "1d" });
    const run = await trigger();
    await run.sendEvent("call", 1, { step: "early", mapIndex: 0 });
    await run.sendEvent("call", 1, { step: "unused", mapIndex: 69 });
    await kit.advance("10m");
    if (end === "cancelled") await run.cancel();
    expect((await run.finish()).state).toBe(end);
    expect(keysUnder("steps/").length).toBeGreaterThanOrEqual(70);
    await kit.advance("3d");
    expect(["steps/", "run/", "state/"].flatMap(keysUnder)).toEqual(["state/kept"]);
  },
);
