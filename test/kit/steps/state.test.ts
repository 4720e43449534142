import type { TaskContext } from "bide";
import { expect, test } from "vitest";
import { down, kit, startTask, trigger } from "../features/support.ts";
import { counter } from "./support.ts";

test("state outlives runs", async () => {
  startTask({ run: async ({ state }) => state.set("n", ((await state.get<number>("n")) ?? 0) + 1) });
  for (let runs = 0; runs < 3; runs++) await trigger();
  expect(await kit.state("flow").all()).toEqual({ n: 3 });
});

test("a set is committed with the next step, never with a failure, and is not repeated", async () => {
  startTask({
    retries: 1,
    retryDelay: "1h",
    run: async ({ step, state, tryNumber }) => {
      state.set("a", "by the task");
      await step("one", () => 1);
      state.set("b", tryNumber);
      await step("two", () => tryNumber === 1 && down());
    },
  });
  const [run, state] = [await trigger(), kit.state("flow")];
  expect(await state.all()).toEqual({ a: "by the task" });
  await state.set("a", "by hand");
  expect((await run.finish()).state).toBe("success");
  expect(await state.all()).toEqual({ a: "by hand", b: 2 });
});

test("passes agree on what was read, and on what a step has set", async () => {
  const seen: unknown[] = [];
  startTask({
    run: async ({ step, state }) => {
      const first = await state.get("a");
      await step("inside", async () => state.set("b", `${await state.get<string>("a")}!`));
      await step("fails", () => (state.set("c", 1), down())).catch(() => {});
      seen.push([first, await state.get("b"), await state.get("c")]);
      await step.sleep("nap", "1h");
    },
  });
  const state = kit.state("flow");
  await state.set("a", "old");
  const run = await trigger();
  await state.set("a", "new");
  await state.set("b", "other");
  await run.finish();
  expect(seen).toEqual(Array(2).fill(["old", "old!", undefined]));
  expect(await state.all()).toEqual({ a: "new", b: "other" });
});

test.each(["a step", "its success"])("an update is not lost with %s: the next try starts over", async (end) => {
  const calls = counter();
  startTask({
    retries: 1,
    run: async ({ step, state, runId }) => {
      const n = (await state.get<number>("n")) ?? 0;
      await step("work", () => calls.add(runId));
      await step.sleep("nap", "1m");
      state.set("n", n + 1);
      if (end === "a step") await step("after", () => 1).catch(() => {});
    },
  });
  const runs = [await trigger("a"), await trigger("b")];
  for (const run of runs) expect((await run.finish()).state).toBe("success");
  expect([await kit.state("flow").get("n"), calls.all]).toEqual([2, { a: 1, b: 2 }]);
  expect((await runs[1]!.tries("call"))[0]?.error?.name).toBe("StateConflictError");
});

test("with no retry left, a conflict fails the task, and a clear starts it over", async () => {
  startTask({
    run: async ({ step, state }) => {
      const n = (await state.get<number>("n")) ?? 0;
      await step.sleep("nap", "1m");
      state.set("n", n + 1);
    },
  });
  const run = await trigger();
  await kit.state("flow").set("n", 10);
  expect((await run.finish()).state).toBe("failed");
  await run.clear();
  expect([(await run.finish()).state, await kit.state("flow").get("n")]).toEqual(["success", 11]);
});

test("a task may delete a key and set it again", async () => {
  startTask({
    run: async ({ step, state }) => {
      await state.get("a");
      state.set("a", undefined);
      const seen = await step("look", () => state.get("a"));
      state.set("a", [seen]);
    },
  });
  await kit.state("flow").set("a", 1);
  expect((await (await trigger()).finish()).state).toBe("success");
  expect(await kit.state("flow").get("a")).toEqual([null]);
});

test("past 1,000 keys a task fails", async () => {
  startTask({ run: ({ state }) => Array.from({ length: 1001 }, (_, at) => state.set(`key ${at}`, at)) });
  expect((await (await trigger()).task("call")).error?.message).toMatch(/more than 1000 keys/);
  expect(await kit.state("flow").all()).toEqual({});
});

test("after a deploy has put a step in, an earlier set does not undo a later one", async () => {
  const code = (isNew: boolean) => async (context: TaskContext) => {
    const { step, state } = context;
    if (isNew) await step("new", () => 1);
    state.set("stage", "begun");
    await step("finish", () => state.set("stage", "done"));
    await step.sleep("nap", "1h");
  };
  const flow = startTask({ run: code(false) });
  const run = await trigger();
  kit.replace(flow, "call", code(true));
  await run.finish();
  expect(await kit.state("flow").all()).toEqual({ stage: "done" });
});
