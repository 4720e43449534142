import { dag } from "bide";
import { expect, test } from "vitest";
import { down, kit, start, trigger } from "../features/support.ts";
import { stepsOf } from "./support.ts";

function startFlow() {
  const world = { input: 1, list: ["a", "b"], isDown: true, submitted: [] as string[], keys: [] as string[] };
  const flow = dag("flow");
  const input = flow.task("input", { run: () => world.input });
  flow.task("call", {
    after: [input],
    each: flow.task("list", { run: () => world.list }),
    run: async ({ step, inputs, item }) => {
      const job = await step("submit", ({ idempotencyKey }) => {
        world.keys.push(idempotencyKey);
        world.submitted.push(`${item}${inputs.input}`);
        return `${item}${inputs.input}`;
      });
      await step("finish", () => world.isDown && item !== "a" && down());
      return job;
    },
  });
  start([flow]);
  return world;
}

test("a clear resumes what failed, and starts over what had succeeded", async () => {
  const world = startFlow();
  const run = await trigger();
  world.isDown = false;
  await run.clear({ taskIds: ["call"] });
  expect([(await run.get()).state, world.submitted]).toEqual(["success", ["a1", "b1", "a1"]]);
  expect(world.keys[2]).toBe(world.keys[0]);
});

test("a fresh clear drops the steps and gives new keys", async () => {
  const world = startFlow();
  const run = await trigger();
  await run.clear({ onlyFailed: true, fresh: true });
  expect([world.submitted, new Set(world.keys).size]).toEqual([["a1", "b1", "b1"], 3]);
});

test.each(["together", "one after the other", "by a mark"])(
  "a task starts over when its input is replaced: %s",
  async (how) => {
    const world = startFlow();
    const run = await trigger();
    Object.assign(world, { input: 2, isDown: false });
    if (how === "by a mark") await run.mark("input", "success", { output: 2 });
    else await run.clear({ taskIds: ["input"], downstream: how === "together" });
    if (how !== "together") await run.clear({ taskIds: ["call"] });
    expect((await run.task("call")).output).toEqual(["a2", "b2"]);
  },
);

test("an item does not inherit the steps of the one that had its place", async () => {
  const world = startFlow();
  const run = await trigger();
  Object.assign(world, { list: ["c"], isDown: false });
  await run.clear();
  world.list = ["c", "d"];
  await run.clear();
  expect((await run.task("call")).output).toEqual(["c1", "d1"]);
});

test("a clear tries a caught error again if nothing was built on it", async () => {
  let isDown = true;
  const flow = dag("flow");
  flow.task("call", {
    run: async ({ step }) => {
      const ends = await Promise.allSettled([step("a", () => 1), step("b", () => isDown && down())]);
      if (ends.some(({ status }) => status === "rejected")) throw new Error("Some failed.");
    },
  });
  start([flow]);
  const run = await trigger();
  isDown = false;
  await run.clear();
  expect(await stepsOf(run)).toBe("a:success b:success");
});

test("a cancelled task resumes, and a deleted run leaves no steps to the next of its id", async () => {
  const flow = dag("flow");
  let calls = 0;
  flow.task("call", { run: async ({ step }) => [await step("a", () => ++calls), await step.sleep("nap", "1h")] });
  start([flow]);
  const run = await trigger("r");
  await run.cancel();
  await kit.advance("2h");
  await run.clear();
  expect((await run.task("call")).output).toEqual([1, null]);
  await run.delete();
  expect(await stepsOf(await trigger("r"))).toBe("a:success nap:waiting");
  expect(calls).toBe(2);
});

test("a success that was marked failed starts over at a clear", async () => {
  const world = startFlow();
  const run = await trigger();
  await run.mark("call", "failed", { mapIndex: 0 });
  await run.clear({ taskIds: ["call"], mapIndex: 0 });
  expect(world.submitted).toEqual(["a1", "b1", "a1"]);
});

test("of equal items, one that resumes keeps the key under which its steps ran", async () => {
  const keys: string[][] = [[], []];
  const flow = dag("flow");
  flow.task("call", {
    each: flow.task("list", { run: () => ["same", "same"] }),
    async run({ step, index, idempotencyKey }) {
      keys[index]!.push(idempotencyKey);
      await step("submit", () => 1);
      if (index === 0) down();
    },
  });
  start([flow]);
  await (await trigger()).clear({ taskIds: ["call"] });
  expect(keys.map(([first, second]) => first === second)).toEqual([true, true]);
});

test("what an itemKey throws is masked", async () => {
  const secret = "sk-live-4f9a1c0de4b5a697";
  const flow = dag("flow");
  flow.task("call", {
    each: flow.task("list", { run: () => [1] }),
    itemKey() {
      throw new Error(`No access with ${secret}`);
    },
    run: () => {},
  });
  start([flow], { env: { API_KEY: secret } });
  const { error } = await (await trigger()).task("call", 0);
  expect([error?.message.includes("No access"), error?.message.includes(secret)]).toEqual([true, false]);
});
