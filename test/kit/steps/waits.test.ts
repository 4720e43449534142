import { dag } from "bide";
import { expect, test } from "vitest";
import { z } from "zod";
import { down, elapsed, ending, kit, logOf, start, startTask, trigger } from "../features/support.ts";
import { counter, stepsOf } from "./support.ts";

test("a waiting task says for what, holds no slot, and no catch or finally sees the wait", async () => {
  const seen: string[] = [];
  startTask(
    {
      concurrency: 1,
      pool: "one",
      run: async ({ step, runId }) => {
        try {
          await step.sleep("nap", "1h");
        } catch {
          seen.push("catch");
        } finally {
          seen.push(`finally ${runId}`);
        }
      },
    },
    {},
    { pools: { one: { slots: 1 } } },
  );
  const [first, second] = [await trigger("a"), await trigger("b")];
  await kit.advance("1s");
  const { state, waitingOn } = await second.task("call");
  expect([state, waitingOn?.kind, waitingOn?.step, elapsed(waitingOn?.until)]).toEqual([
    "waiting",
    "sleep",
    "nap",
    "1h",
  ]);
  expect([(await kit.pool("one").get()).used, seen]).toEqual([0, []]);
  expect([await ending(first), await ending(second)]).toEqual(["success at 1h", "success at 1h"]);
  expect(seen).toEqual(["finally a", "finally b"]);
});

test("a sleep may end at a date, as a Date or as a step has stored it", async () => {
  startTask({
    run: async ({ step }) => {
      await step.sleep("first", new Date("2027-01-02T00:00:00Z"));
      await step.sleep("second", await step("when", () => new Date("2027-01-03T00:00:00Z")));
      await step.sleep("past", new Date(0));
    },
  });
  expect(await ending(await trigger())).toBe("success at 2d");
});

test("a task is suspended only when none of its steps is running", async () => {
  startTask({
    run: ({ step }) => Promise.all([step.sleep("nap", "1h"), step("work", ({ signal }) => kit.sleep("1m", signal))]),
  });
  const run = await trigger();
  await kit.advance("30s");
  expect((await run.task("call")).state).toBe("running");
  await kit.advance("31s");
  expect((await run.task("call")).state).toBe("waiting");
  expect(await ending(run)).toBe("success at 1h");
});

test("a poll backs off, and has a last look at its timeout", async () => {
  const times: string[] = [];
  const options = { interval: "1m", backoff: "exponential", timeout: "10m" } as const;
  startTask({ run: ({ step }) => step.poll("ready", () => void times.push(elapsed(kit.now)), options) });
  const run = await trigger();
  expect((await run.task("call")).waitingOn).toMatchObject({ kind: "sensor", step: "ready" });
  expect(await ending(run)).toBe("failed at 10m");
  expect(times.join(" ")).toBe("0s 1m 3m 7m 10m");
  expect((await run.task("call")).error).toMatchObject({ name: "TimeoutError" });
});

test("fresh on a retry submits the job again under new keys, within the retries", async () => {
  const keys: string[] = [];
  const flow = dag("flow");
  flow.task("call", {
    each: flow.task("list", { run: () => ["x"] }),
    retries: 2,
    retryPolicy: { action: "retry", fresh: true },
    run: async ({ step }) => {
      await step("submit", ({ idempotencyKey }) => keys.push(idempotencyKey));
      await step.poll("ready", down, { interval: "1m", timeout: "1h" });
    },
  });
  start([flow]);
  const run = await trigger();
  expect((await run.finish()).state).toBe("failed");
  expect(new Set(keys).size).toBe(3);
  expect(keys).toHaveLength(3);
});

function startApprovals() {
  const urls: string[] = [];
  const flow = dag("flow");
  flow.task("call", {
    each: flow.task("list", { run: () => ["a", "b"] }),
    run: async ({ step, index }) => {
      await step("ask", () => void (urls[index] = step.eventUrl("approve")));
      const schema = z.object({ by: z.string().refine((name) => name !== "nobody") });
      return (await step.waitForEvent("approve", { timeout: "1d", schema })).by;
    },
  });
  start([flow]);
  return urls;
}

test("each item has its own event, by its URL or by name", async () => {
  const urls = startApprovals();
  const run = await trigger();
  expect(await kit.postEvent(urls[1]!, { by: "Bo" })).toEqual({ created: true });
  expect(await stepsOf(run, "call", 0)).toBe("ask:success approve:waiting");
  expect(await kit.postEvent(urls[1]!, { by: "Bo" })).toEqual({ created: false });
  await expect(kit.postEvent(urls[1]!, { by: "Cy" })).rejects.toMatchObject({ kind: "conflict" });
  await expect(kit.postEvent(urls[0]!.replace("approve", "other"), {})).rejects.toMatchObject({ kind: "forbidden" });
  await run.sendEvent("call", { by: "Al" }, { mapIndex: 0 });
  expect((await run.task("call")).output).toEqual(["Al", "Bo"]);
});

test("an event that does not fit is refused, or dropped where only the code can tell", async () => {
  const urls = startApprovals();
  const run = await trigger();
  await expect(kit.postEvent(urls[0]!, { by: 5 })).rejects.toThrow(/Invalid event for step "approve": by/);
  await kit.postEvent(urls[0]!, { by: "nobody" });
  expect((await run.logs("call", 0))[0]?.message).toMatch(/was dropped, and the wait goes on/);
  await kit.postEvent(urls[0]!, { by: "Al" });
  expect((await run.task("call", 0)).output).toBe("Al");
});

test.each([
  [z.coerce.number(), "5", 5],
  [z.string().regex(/^ok$/i), "OK", "OK"],
  [z.string().trim().max(2), " ok ", "ok"],
  [z.preprocess(String, z.string()), 5, "5"],
  [z.object({ n: z.number().default(1), at: z.coerce.date().optional() }), { more: 1 }, { n: 1 }],
])("an event that its schema takes is never refused (%#)", async (schema, event, output) => {
  startTask({ run: ({ step }) => step.waitForEvent("it", { timeout: "1h", schema }) });
  const run = await trigger();
  await run.sendEvent("call", event);
  expect((await run.task("call")).output).toEqual(output);
});

test("a URL lives as long as the steps do", async () => {
  const urls = startApprovals();
  const run = await trigger();
  const [first] = urls;
  expect(await ending(run)).toBe("failed at 1d");
  await run.clear({ onlyFailed: true });
  await kit.postEvent(first!, { by: "Al" });
  expect([urls[0], (await run.task("call", 0)).output]).toEqual([first, "Al"]);
  await run.clear({ taskIds: ["call"], mapIndex: 0 });
  await expect(kit.postEvent(first!, { by: "Al" })).rejects.toMatchObject({ kind: "gone" });
  expect(await stepsOf(run, "call", 0)).toBe("ask:success approve:waiting");
});

test("an event that comes before its wait is kept", async () => {
  startTask({
    run: async ({ step }) => {
      await step.sleep("nap", "1h");
      return step.waitForEvent("it", { timeout: "1m" });
    },
  });
  const run = await trigger();
  await run.sendEvent("call", 7, { step: "it" });
  expect([await ending(run), (await run.task("call")).output, await logOf(run)]).toEqual(["success at 1h", 7, ""]);
});

test("an event that comes while a step runs is not missed", async () => {
  const calls = counter();
  startTask({
    run: async ({ step }) => {
      calls.add("pass");
      const [value] = await Promise.all([
        step.waitForEvent("it", { timeout: "30s" }),
        step("work", ({ signal }) => kit.sleep("1m", signal)),
      ]);
      return value;
    },
  });
  const run = await trigger();
  await run.sendEvent("call", 7, { step: "it" });
  expect([await ending(run), (await run.task("call")).output, calls.all]).toEqual(["success at 1m", 7, { pass: 1 }]);
});

test("a race of an event and a sleep keeps its winner when the other comes too", async () => {
  const winners: unknown[] = [];
  startTask({
    run: async ({ step }) => {
      winners.push(await Promise.race([step.waitForEvent("it", { timeout: "1d" }), step.sleep("patience", "1h")]));
      await step.sleep("nap", "1h");
    },
  });
  const run = await trigger();
  expect((await run.task("call")).waitingOn?.step).toBe("it");
  await kit.advance("90m");
  await run.sendEvent("call", "late", { step: "it" });
  expect(await ending(run)).toBe("success at 2h");
  expect(new Set(winners)).toEqual(new Set([undefined]));
});

test("a slot outlasts its usual hold while steps go on", async () => {
  let [running, most] = [0, 0];
  startTask(
    {
      pool: "one",
      timeout: "20s",
      run: async ({ step }) => {
        for (let page = 0; page < 40; page++) {
          await step(`page ${page}`, async ({ signal }) => {
            most = Math.max(most, ++running);
            await kit.sleep("10s", signal).finally(() => running--);
          });
        }
      },
    },
    {},
    { pools: { one: { slots: 1 } } },
  );
  for (const run of [await trigger(), await trigger()]) expect((await run.finish()).state).toBe("success");
  expect(most).toBe(1);
});
