import { ensureOk, HttpError, httpPolicy, type TaskContext } from "bide";
import { expect, test } from "vitest";
import { busy, BusyError, down, ending, kit, logOf, range, startTask, trigger } from "../features/support.ts";
import { counter, stepsOf } from "./support.ts";

test("a reschedule on page 400 goes on at page 400", async () => {
  const pages: number[] = [];
  startTask({
    retryPolicy: { on: BusyError, action: "reschedule", delay: "1m", maxReschedules: 1 },
    run: async ({ step }) => {
      let total = 0;
      for (const page of range(1000)) {
        total += await step(`page ${page}`, () => {
          const isFirst = !pages.includes(page);
          pages.push(page);
          return isFirst && page % 400 === 0 ? busy() : page;
        });
      }
      return total;
    },
  });
  const run = await trigger();
  // Three reschedules against a bound of one: each comes after progress.
  expect(await ending(run)).toBe("success at 3m");
  expect(await run.task("call")).toMatchObject({ output: 499_500, tryNumber: 1 });
  expect(pages).toHaveLength(1003);
  expect(await run.steps("call")).toHaveLength(1000);
});

test("a step gives the same JSON in every pass, and has a key of its own", async () => {
  const seen: unknown[] = [];
  startTask({
    run: async ({ step }) => {
      seen.push(await step("a b", ({ idempotencyKey }) => ({ idempotencyKey, at: new Date(0), gone: undefined })));
      seen.push(await step("nothing", () => {}));
      await step.sleep("nap", "1h");
    },
  });
  expect(await ending(await trigger("r"))).toBe("success at 1h");
  const first = { idempotencyKey: "flow/r/call/a%20b", at: "1970-01-01T00:00:00.000Z" };
  expect(seen).toStrictEqual([first, undefined, first, undefined]);
});

test("retries count afresh after a new step, and run out without one", async () => {
  const calls = counter();
  startTask({
    retries: 1,
    retryDelay: "1m",
    run: async ({ step }) => {
      for (const name of ["a", "b", "c"])
        await step(name, () => (calls.add(name) === 1 || name === "c" ? down() : name));
    },
  });
  const run = await trigger();
  expect(await ending(run)).toBe("failed at 3m");
  expect(calls.all).toEqual({ a: 2, b: 2, c: 2 });
});

test("the timeout counts afresh after each step, and the deadline caps the whole", async () => {
  const run = (steps: number, deadline?: string) => {
    startTask({
      timeout: "1m",
      deadline,
      run: async ({ step }) => {
        for (const page of range(steps)) await step(`page ${page}`, ({ signal }) => kit.sleep("50s", signal));
      },
    });
    return trigger();
  };
  expect(await ending(await run(120))).toBe("success at 1h40m");
  expect(await ending(await run(120, "30m"))).toBe("failed at 30m");
});

test("a task moves to another invocation without a try, a redelivery or a repeat", async () => {
  const calls = counter();
  startTask(
    {
      run: async ({ step }) => {
        for (const page of range(2000)) await step(`page ${page}`, () => (calls.add("all"), kit.compute("40ms")));
      },
    },
    {},
    { platform: "cloudflare" },
  );
  const run = await trigger();
  expect((await run.finish()).state).toBe("success");
  expect(await run.task("call")).toMatchObject({ tryNumber: 1, redeliveryCount: 0 });
  expect([calls.all.all, kit.usage().killedInvocations]).toEqual([2000, 0]);
});

test("steps that use up an invocation's queries go on in the next", async () => {
  startTask(
    {
      run: async ({ step }) => {
        for (const page of range(200)) await step(`page ${page}`, () => kit.d1Queries(30)).catch(() => down());
      },
    },
    {},
    { platform: "cloudflare" },
  );
  const run = await trigger();
  expect((await run.finish()).state).toBe("success");
  expect((await run.task("call")).tryNumber).toBe(1);
});

test("a race keeps its winner, however deeply each side is wrapped", async () => {
  const winners: string[] = [];
  const wrap = async <Value>(value: Promise<Value>, depth: number): Promise<Value> =>
    depth === 0 ? value : await wrap(value, depth - 1);
  startTask({
    run: async ({ step }) => {
      const after = (name: string, time: string) =>
        step(name, ({ signal }) => kit.sleep(time, signal).then(() => name));
      const twoSteps = after("first", "1s").then(() => after("second", "1s"));
      winners.push(await Promise.race([after("slow", "5s"), wrap(twoSteps, 8)]));
      await step.sleep("nap", "1h");
    },
  });
  expect((await (await trigger()).finish()).state).toBe("success");
  expect(winners).toEqual(["second", "second"]);
});

test("an error that was caught is thrown again, with what code looks at", async () => {
  const [calls, seen] = [counter(), [] as unknown[]];
  const refuse = () => ensureOk(new Response("no such user", { status: 404 }));
  startTask({
    run: async ({ step }) => {
      try {
        await step("look", () => (calls.add("look"), refuse()));
      } catch (error) {
        seen.push(error instanceof HttpError && [error.status, error.body, error.message]);
      }
      await step.sleep("nap", "1h");
    },
  });
  const run = await trigger();
  await run.finish();
  expect(seen).toEqual(Array(2).fill([404, "no such user", "HTTP 404"]));
  expect(calls.all).toEqual({ look: 1 });
  expect(await stepsOf(run)).toBe("look:failed nap:success");
});

test.each([
  ["as it is", (error: Error) => error],
  ["as a cause", (error: Error) => new Error("Failed", { cause: error })],
  ["quoted", (error: Error) => new Error(`Failed: ${error.message}`)],
])("the step whose error ends a pass runs again: %s", async (_how, wrap) => {
  const calls = counter();
  startTask({
    retries: 2,
    run: async ({ step }) => {
      await step("before", () => calls.add("before"));
      await step("work", () => (calls.add("work"), down())).catch((error) => Promise.reject(wrap(error)));
    },
  });
  expect((await (await trigger()).finish()).state).toBe("failed");
  expect(calls.all).toEqual({ before: 1, work: 3 });
});

test("steps that began after that error run again and renew nothing, and those beside it are kept", async () => {
  const calls = counter();
  startTask({
    retries: 2,
    run: async ({ step }) => {
      const beside = step("beside", ({ signal }) => (calls.add("beside"), kit.sleep("10s", signal)));
      try {
        await Promise.all([
          step("a", () => (calls.add("a"), down())),
          step("b", () => (calls.add("b"), down())),
          beside,
        ]);
      } finally {
        await step("clean up", () => calls.add("clean up"));
      }
    },
  });
  const run = await trigger();
  expect((await run.finish()).state).toBe("failed");
  expect(calls.all).toEqual({ beside: 1, a: 3, b: 3, "clean up": 3 });
});

test("a retry policy gets the step's own error", async () => {
  const calls = counter();
  const slowDown = () => ensureOk(new Response("", { status: 429, headers: { "retry-after": "120" } }));
  startTask({
    retryPolicy: httpPolicy({ rescheduleTimeout: "1h" }),
    run: ({ step }) => step("fetch", () => (calls.add("fetch") === 1 ? slowDown() : "done")),
  });
  expect(await ending(await trigger())).toMatch(/^success at 2m/);
});

test("a step that nobody waits for is finished before the task succeeds", async () => {
  startTask({ run: ({ step }) => void step("late", ({ signal }) => kit.sleep("1m", signal)) });
  const run = await trigger();
  expect(await ending(run)).toBe("success at 1m");
  expect(await stepsOf(run)).toBe("late:success");
});

test("after a deploy, steps that are gone are passed over and new ones run", async () => {
  const calls = counter();
  const code = (names: string[]) => async (context: TaskContext) => {
    for (const name of names) await context.step(name, () => calls.add(name));
    await context.step.sleep("nap", "1h");
  };
  const flow = startTask({ run: code(["a", "b", "c", "d"]) });
  const run = await trigger();
  kit.replace(flow, "call", code(["c", "new", "a"]));
  expect((await run.finish()).state).toBe("success");
  expect(calls.all).toEqual({ a: 1, b: 1, c: 1, d: 1, new: 1 });
});

const misuses: [string, (context: TaskContext) => unknown, RegExp][] = [
  [
    "a name used twice",
    async ({ step }) => [await step("a", () => 1), await step("a", () => 2)],
    /"a" is used for two steps/,
  ],
  [
    "a step in a step",
    ({ step }) => step("a", async () => (await Promise.resolve(), step("b", () => 1))),
    /"b" inside the step "a".*Call it after/,
  ],
  ["a wait in a step", ({ step }) => step("a", () => step.sleep("b", "1s")), /step.sleep\(\) is called for "b" inside/],
  ["an empty name", ({ step }) => step("", () => 1), /name must be a text of 1 to 200/],
  ["a result that is no JSON", ({ step }) => step("a", () => new Map()), /step "a" cannot be stored as JSON/],
  ["a result that is too large", ({ step }) => step("a", () => "x".repeat(2 ** 20)), /too large/],
  ["a bad duration", ({ step }) => step.sleep("a", "soon"), /"soon" is not a duration/],
  ["a misspelt option", ({ step }) => step.poll("a", () => 1, { intervall: "1s" } as never), /Did you mean "interval"/],
  [
    "too many bytes",
    async ({ step }) => {
      for (const page of range(20)) await step(`page ${page}`, () => "x".repeat(1e6));
    },
    /the limit is 16777216/,
  ],
  ["too many steps", ({ step }) => Promise.all(range(25_001).map((at) => step.sleep(`${at}`, "1h"))), /limit of 25000/],
];

test.each(misuses)("%s fails the task with the mend, whatever it catches", async (_what, code, message) => {
  startTask({ retries: 3, run: async (context) => Promise.resolve(code(context)).catch(() => "caught") });
  const run = await trigger();
  expect(await run.task("call")).toMatchObject({
    state: "failed",
    tryNumber: 1,
    error: { name: "StepError", message },
  });
  expect((await run.task("call")).error?.message).toMatch(message);
  expect(await logOf(run)).toMatch(message);
});

test("a race keeps its winner after a deploy has put a step before it", async () => {
  const code = (isNew: boolean) => async (context: TaskContext) => {
    const { step } = context;
    if (isNew) await step("new", () => 1);
    const racers = ["2s", "1s"];
    const racer = (takes: string) => step(takes, ({ signal }) => kit.sleep(takes, signal).then(() => takes));
    const winner = await Promise.race(racers.map(racer));
    await step.sleep("nap", "1h");
    return winner;
  };
  const flow = startTask({ run: code(false) });
  const run = await trigger();
  await kit.advance("1m");
  kit.replace(flow, "call", code(true));
  await run.finish();
  expect(await run.task("call")).toMatchObject({ error: null, output: "1s" });
});
