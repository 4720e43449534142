import { classifierPolicy, dag, FailError, HttpError, httpPolicy, type RetryPolicy, SkipError } from "bide";
import { describe, expect, test, vi } from "vitest";
import { BusyError, busy, down, ending, kit, logOf, service, start, startTask, takes, trigger } from "./support.ts";

class VeryBusyError extends BusyError {}
const throwing = (error: unknown) => () => Promise.reject(error);
const ONE_RETRY = { retries: 1, retryDelay: "1m" };
const IN_AN_HOUR = { action: "retry", delay: "1h" } as const;

async function timesOf(retryPolicy: RetryPolicy, answer: () => unknown) {
  const api = service(answer);
  startTask({ ...ONE_RETRY, retryPolicy, run: api.call });
  await (await trigger()).finish();
  return api.times();
}

describe("which decision is taken", () => {
  test.each<[string, RetryPolicy, string]>([
    ["a class matches its subclasses", { on: BusyError, ...IN_AN_HOUR }, "0s 1h"],
    ["another class does not match", { on: TypeError, ...IN_AN_HOUR }, "0s 1m"],
    ["a list of classes", { on: [TypeError, BusyError], ...IN_AN_HOUR }, "0s 1h"],
    ["a predicate", { on: (error) => error.message === "full", ...IN_AN_HOUR }, "0s 1h"],
    ["an async predicate that says no", { on: async () => false, ...IN_AN_HOUR }, "0s 1m"],
    ["an async function", async () => IN_AN_HOUR, "0s 1h"],
    ["default passes to the next", [{ action: "default" }, () => undefined, IN_AN_HOUR, { action: "fail" }], "0s 1h"],
    ["fail leaves the retries unused", { action: "fail" }, "0s"],
    ["retry without a delay takes the task's", { action: "retry" }, "0s 1m"],
    [
      "the winner is taken whole, with no field of a later one",
      [
        { action: "reschedule", maxReschedules: 1 },
        { action: "reschedule", delay: "1h", maxReschedules: 9 },
      ],
      "0s 1m 2m 3m",
    ],
  ])("%s", async (_name, policy, times) => {
    expect(await timesOf(policy, throwing(new VeryBusyError("full")))).toBe(times);
  });

  test.each<[string, () => unknown]>([
    ["throws", down],
    ["answers nonsense", () => ({ action: "later" })],
    ["answers an unbounded reschedule", () => ({ action: "reschedule", delay: "1h" })],
    ["puts a bound on a retry", () => ({ ...IN_AN_HOUR, maxReschedules: 1 })],
  ])("a policy that %s counts as default, and is logged", async (_name, policy) => {
    const api = service(busy);
    startTask({ ...ONE_RETRY, retryPolicy: policy as RetryPolicy, run: api.call });
    const run = await trigger();
    expect(await ending(run)).toBe("failed at 1m");
    expect(await logOf(run)).toMatch(/policy/i);
    expect((await run.task("call")).error?.message).toBe("cluster full");
  });

  test("a policy that never answers counts as default, and its task is not run twice meanwhile", async () => {
    const api = service(busy);
    startTask({ retryPolicy: () => new Promise(() => {}), run: api.call }, {}, { patience: "1ms" });
    expect(await ending(await trigger())).toBe("failed at 30s");
    expect(api.times()).toBe("0s");
  });

  test("a function is told the error, the try and the reschedules so far", async () => {
    const seen: unknown[] = [];
    await timesOf(({ error, tryNumber, rescheduleCount }) => {
      seen.push([error instanceof BusyError, tryNumber, rescheduleCount].join());
      return { action: "reschedule", maxReschedules: 1 };
    }, busy);
    expect(seen).toEqual(["true,1,0", "true,1,1", "true,2,0", "true,2,1"]);
  });

  test("the DAG's defaults apply unless the task has its own", async () => {
    const flow = dag("flow", { defaults: { retries: 2, retryPolicy: IN_AN_HOUR } });
    const [plain, own] = [service(down), service(down)];
    flow.task("plain", { run: plain.call });
    flow.task("own", { retries: 1, retryPolicy: { action: "retry", delay: "5m" }, run: own.call });
    await (await start([flow]).trigger(flow)).finish();
    expect([plain.times(), own.times()]).toEqual(["0s 1h 2h", "0s 5m"]);
  });
});

describe("what a policy sees", () => {
  test.each([
    [new SkipError("No file today"), { state: "skipped", note: "No file today" }],
    [new FailError("Bad input"), { state: "failed", tryNumber: 1, error: { message: "Bad input" } }],
  ])("not %s", async (error, outcome) => {
    const retryPolicy = vi.fn(() => IN_AN_HOUR);
    startTask({ ...ONE_RETRY, retryPolicy, run: throwing(error) });
    expect(await (await trigger()).task("call")).toMatchObject(outcome);
    expect(retryPolicy).not.toHaveBeenCalled();
  });

  test("a timeout, which counts from the start of each execution and aborts its signal", async () => {
    const api = service(takes("1h"));
    startTask({
      timeout: "2m",
      retryPolicy: { on: (error) => /Timeout/.test(error.name), action: "reschedule", delay: "1h", maxReschedules: 1 },
      run: api.call,
    });
    expect(await ending(await trigger())).toBe("failed at 1h4m");
    expect(api.calls.map(({ signal }) => signal.aborted)).toEqual([true, true]);
  });

  test.each(["text", null, undefined, { code: 7 }])("a throw of %j, which fails the task", async (thrown) => {
    expect(await timesOf(({ error }) => (error === thrown ? IN_AN_HOUR : undefined), throwing(thrown))).toBe("0s 1h");
  });

  test("not a lost execution, which is delivered again as the same try", async () => {
    const retryPolicy = vi.fn(() => IN_AN_HOUR);
    const flow = startTask({ retryPolicy, run: takes("1m") });
    const run = await trigger();
    await kit.deploy({ dags: [flow] });
    expect((await run.finish()).state).toBe("success");
    expect(await run.task("call")).toMatchObject({ tryNumber: 1, rescheduleCount: 0, redeliveryCount: 1 });
    expect(retryPolicy).not.toHaveBeenCalled();
  });

  test("a task that is lost again and again fails with that cause, and does not count for its circuit", async () => {
    const api = service(takes("4m"));
    const flow = startTask({ circuitBreaker: { maxFailures: 1 }, run: api.call });
    const run = await trigger();
    for (let deploys = 0; deploys < 20 && (await run.get()).state === "running"; deploys++) {
      await kit.deploy({ dags: [flow] });
      await kit.advance("2m");
    }
    expect(await run.task("call")).toMatchObject({
      state: "failed",
      error: { message: expect.stringMatching(/lost/) },
    });
    expect(api.calls.length).toBeGreaterThan(3);
    expect(new Set(api.calls.map(({ tryNumber }) => tryNumber))).toEqual(new Set([1]));
    expect((await kit.circuit("flow", "call").get()).state).toBe("closed");
  });
});

describe("httpPolicy", () => {
  const status = (code: number, retryAfter = "") =>
    new HttpError(new Response(null, { status: code, headers: { "retry-after": retryAfter } }));
  const policy = httpPolicy({ rescheduleTimeout: "4h" });

  test.each([
    ["120", "2m"],
    ["Fri, 01 Jan 2027 00:02:00 GMT", "2m"],
    ["-3", "1m"],
    ["soon", "1m"],
    ["Thu, 31 Dec 2026 00:00:00 GMT", "1s"],
    ["Sat, 01 Jan 2028 00:00:00 GMT", "4h"],
  ])("Retry-After: %s waits %s", async (header, wait) => {
    const api = service(({ rescheduleCount }) => rescheduleCount > 0 || Promise.reject(status(429, header)));
    startTask({ retryDelay: "1m", retryPolicy: policy, run: api.call });
    expect(await ending(await trigger())).toBe(`success at ${wait}`);
  });

  test.each([
    [503, "up_for_reschedule", 0],
    [408, "up_for_retry", 1],
    [500, "up_for_retry", 1],
    [401, "failed", 1],
    [403, "failed", 1],
    [404, "failed", 0],
    [422, "failed", 0],
  ])("%i leaves the task %s, with %i counted by its circuit", async (code, state, failureCount) => {
    const circuitBreaker = { maxFailures: 5, countRetries: true };
    startTask({ ...ONE_RETRY, retryPolicy: policy, circuitBreaker, run: throwing(status(code)) });
    expect(await (await trigger()).states()).toEqual({ call: state });
    expect(await kit.circuit("flow", "call").get()).toMatchObject({ failureCount });
  });
});

test.each<[string, () => string | undefined | Promise<string>, string]>([
  ["is sure", () => "capacity", "failed at 2h"],
  ["is unsure", () => undefined, "failed at 10m"],
  ["fails", down, "failed at 10m"],
  ["is too slow", () => new Promise(() => {}), "failed at 10m30s"],
])("a reschedule keeps its bound when the classifier %s", async (_name, classify, end) => {
  const retryPolicy = classifierPolicy({
    classify,
    categories: { capacity: { action: "reschedule", delay: "1h", maxReschedules: 2 } },
    fallback: { action: "reschedule", delay: "5m", maxReschedules: 2 },
  });
  startTask({ retryPolicy, run: busy }, {}, { patience: "1ms" });
  expect(await ending(await trigger())).toBe(end);
});
