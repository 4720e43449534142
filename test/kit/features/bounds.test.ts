import type { TaskDefaults } from "bide";
import { describe, expect, test, vi } from "vitest";
import { advanceTo, busy, down, elapsed, ending, kit, service, startTask, takes, trigger } from "./support.ts";

const action = "reschedule";

test.each<[string, TaskDefaults, string]>([
  ["retries wait 30 s by default", { retries: 2 }, "0s 30s 1m"],
  ["exponential backoff doubles", { retries: 3, retryDelay: "1m", backoff: "exponential" }, "0s 1m 3m 7m"],
  [
    "and stops at maxRetryDelay",
    { retries: 4, retryDelay: "1m", backoff: "exponential", maxRetryDelay: "3m" },
    "0s 1m 3m 6m 9m",
  ],
  [
    "a reschedule takes retryDelay without backoff",
    { retries: 1, retryDelay: "1m", backoff: "exponential", retryPolicy: { action, maxReschedules: 2 } },
    "0s 1m 2m 3m 4m 5m",
  ],
  [
    "the last delay is cut short to meet rescheduleTimeout",
    { retryPolicy: { action, delay: "25m", rescheduleTimeout: "1h" } },
    "0s 25m 50m 1h",
  ],
  [
    "rescheduleTimeout is reached at exactly its time",
    { retryPolicy: { action, delay: "30m", rescheduleTimeout: "1h" } },
    "0s 30m 1h",
  ],
  [
    "its clock starts again with each try, and the bound's retry takes the task's delay",
    { retries: 1, retryDelay: "1m", retryPolicy: { action, delay: "40m", rescheduleTimeout: "1h" } },
    "0s 40m 1h 1h1m 1h41m 2h1m",
  ],
  [
    "the engine keeps the bound of a policy that asks for ever longer",
    { retryPolicy: ({ rescheduleCount }) => ({ action, delay: `${rescheduleCount + 1}h`, rescheduleTimeout: "4h" }) },
    "0s 1h 3h 4h",
  ],
  ["a delay of months is kept", { retryPolicy: { action, delay: "90d", maxReschedules: 1 } }, "0s 90d"],
])("%s", async (_name, options, times) => {
  const api = service(busy);
  startTask({ ...options, run: api.call });
  expect(await ending(await trigger())).toBe(`failed at ${times.split(" ").at(-1)}`);
  expect(api.times()).toBe(times);
});

test.each([
  [2, "4h", "(maxReschedules=2): cluster full"],
  [9, "4h", "(rescheduleTimeout=4h): cluster full"],
  [4, "4h", "(maxReschedules=4): cluster full"],
])("with maxReschedules %i and rescheduleTimeout %s the reason ends %s", async (maxReschedules, timeout, reason) => {
  const retryPolicy = {
    action,
    delay: "1h",
    maxReschedules,
    rescheduleTimeout: timeout,
    reason: "cluster full",
  } as const;
  startTask({ retryPolicy, run: busy });
  const run = await trigger();
  await run.finish();
  expect((await run.task("call")).retryReason).toBe(`Reschedule limit reached ${reason}`);
});

test("rescheduleTimeout counts from the first reschedule, not from the start of the try", async () => {
  const api = service(takes("4m", busy));
  startTask({ retryPolicy: { action, delay: "1h", rescheduleTimeout: "1m" }, run: api.call });
  expect(await ending(await trigger())).toBe("failed at 9m");
  expect(api.times()).toBe("0s 5m");
});

test("with no maxReschedules, delays are at least 1 s after the tenth", async () => {
  const api = service(busy);
  startTask({ retryPolicy: { action, delay: "0s", rescheduleTimeout: "20s" }, run: api.call });
  const run = await trigger();
  await run.finish();
  const delaysMs = (await run.reschedules("call")).map(
    ({ wakeAt, rescheduledAt }) => Date.parse(wakeAt ?? "") - Date.parse(rescheduledAt),
  );
  expect(delaysMs.slice(0, 12)).toEqual([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1000, 1000]);
  expect(api.calls.length).toBeLessThanOrEqual(31);
});

test("onRetry fires for the retry that follows a bound, and for no reschedule", async () => {
  const onRetry = vi.fn();
  startTask({ retries: 1, retryPolicy: { action, maxReschedules: 3 }, onRetry, run: busy });
  await (await trigger()).finish();
  expect(onRetry.mock.calls).toMatchObject([[{ tryNumber: 1, reason: expect.stringContaining("limit reached") }]]);
});

test("each reschedule is recorded with its try, times, reason and bounds", async () => {
  startTask({
    retries: 1,
    retryDelay: "1m",
    retryPolicy: { action, delay: "10m", maxReschedules: 1, rescheduleTimeout: "4h", reason: "Busy" },
    run: takes("1m", busy),
  });
  const run = await trigger();
  expect((await run.task("call")).state).toBe("running");
  await advanceTo("2m");
  const { waitingOn } = await run.task("call");
  expect([waitingOn?.kind, elapsed(waitingOn?.until), elapsed(waitingOn?.givesUpAt)]).toEqual([action, "11m", "4h1m"]);
  await run.finish();
  const records = await run.reschedules("call");
  expect(records).toMatchObject(
    [1, 2].map((tryNumber) => ({ tryNumber, count: 1, reason: "Busy", maxReschedules: 1 })),
  );
  expect(records.map((each) => [each.startedAt, each.rescheduledAt, each.wakeAt, each.timeoutAt].map(elapsed))).toEqual(
    [
      ["0s", "1m", "11m", "4h1m"],
      ["13m", "14m", "24m", "4h14m"],
    ],
  );
});

test("a redelivery is not counted as a reschedule", async () => {
  const api = service(takes("1m", busy));
  const flow = startTask({ retryPolicy: { action, delay: "10m", maxReschedules: 2 }, run: api.call });
  const run = await trigger();
  await advanceTo("11m30s");
  await kit.deploy({ dags: [flow] });
  await run.finish();
  expect(api.calls.map(({ rescheduleCount }) => rescheduleCount)).toEqual([0, 1, 1, 2]);
});

test("a clear starts the count again, and the old wake-up starts nothing", async () => {
  const api = service(busy);
  startTask({ retryPolicy: { action, delay: "1h", maxReschedules: 2 }, run: api.call });
  const run = await trigger();
  await advanceTo("1h30m");
  await run.clear();
  await run.finish();
  expect(api.times()).toBe("0s 1h 1h30m 2h30m 3h30m");
});

test("a cancelled run's reschedule never wakes", async () => {
  const api = service(busy);
  startTask({ retryPolicy: { action, delay: "1h", maxReschedules: 2 }, run: api.call });
  await (await trigger()).cancel();
  await kit.advance("1d");
  expect(api.times()).toBe("0s");
});

describe("a deadline", () => {
  test.each<[string, TaskDefaults, () => unknown]>([
    ["retries", { retries: 99, retryDelay: "25m" }, down],
    ["reschedules", { retries: 9, retryPolicy: { action, delay: "25m", rescheduleTimeout: "4h" } }, busy],
  ])("ends a task in the midst of its %s", async (_name, options, answer) => {
    const api = service(answer);
    const onFailure = vi.fn();
    startTask({ ...options, deadline: "1h", onFailure, run: api.call });
    const run = await trigger();
    expect(elapsed((await run.task("call")).waitingOn?.givesUpAt)).toBe("1h");
    expect(await ending(run)).toBe("failed at 1h");
    expect(api.times()).toMatch(/^0s 25m 50m( 1h)?$/);
    expect(JSON.stringify(await run.task("call"))).toMatch(/deadline/i);
    expect(onFailure).toHaveBeenCalledOnce();
  });

  test("ends a running execution, and aborts its signal", async () => {
    const api = service(takes("4m"));
    startTask({ retries: 3, deadline: "1m", run: api.call });
    expect(await ending(await trigger())).toBe("failed at 1m");
    await kit.advance("30s");
    expect(api.calls.map(({ signal }) => signal.aborted)).toEqual([true]);
  });

  test("ends a wait for a circuit", async () => {
    startTask({ deadline: "1h", circuitBreaker: { maxFailures: 1, whenOpen: "wait" }, run: () => 1 });
    await kit.circuit("flow", "call").open();
    expect(await ending(await trigger())).toBe("failed at 1h");
    expect((await kit.circuit("flow", "call").get()).waiting).toBe(0);
  });

  test("ends a wait for a pool", async () => {
    startTask({ deadline: "1h", pool: "api", run: () => 1 }, {}, { pools: { api: { slots: 1 } } });
    await kit.pool("api").resize(0);
    expect(await ending(await trigger())).toBe("failed at 1h");
    expect(await kit.pool("api").resize(1)).toMatchObject({ slots: 1 });
    expect(await kit.pool("api").get()).toMatchObject({ used: 0, waiting: 0 });
  });

  test("starts again after a clear", async () => {
    startTask({ retries: 99, retryDelay: "25m", deadline: "1h", run: down });
    const run = await trigger();
    await advanceTo("5h");
    await run.clear();
    expect(await ending(run)).toBe("failed at 6h");
  });
});
