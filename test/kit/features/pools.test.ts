import { dag, type PoolOptions, type TaskContext, type TaskDefaults } from "bide";
import { expect, test } from "vitest";
import { advanceTo, busy, down, ending, kit, range, runOf, service } from "./support.ts";
import { start, startTask, takes, trigger, triggerEach } from "./support.ts";

function startPool(api: PoolOptions, answer: (context: TaskContext) => unknown, options: TaskDefaults = {}) {
  const partner = service(answer);
  const flow = startTask({ pool: "api", ...options, run: partner.call }, {}, { pools: { api } });
  return { partner, flow };
}

const usage = () => kit.pool("api").get();

test("slots are handed on at once, and equals go in order of arrival", async () => {
  const { partner } = startPool({ slots: 2 }, takes("1m"));
  await triggerEach("a b c d e");
  expect(await usage()).toMatchObject({ used: 2, waiters: [{ runId: "c" }, { runId: "d" }, { runId: "e" }] });
  await advanceTo("10m");
  expect([partner.runIds(), partner.times()]).toEqual(["a b c d e", "0s 0s 1m 1m 2m"]);
  expect(await usage()).toMatchObject({ used: 0, waiting: 0 });
});

test("a slot is kept for as long as its task runs", async () => {
  const { partner } = startPool({ slots: 1 }, takes("13m"), { timeout: "14m" });
  await triggerEach("a b c");
  await advanceTo("1h");
  expect(partner.times()).toBe("0s 13m 26m");
});

test("the wait for a slot costs no try and none of the task's timeout", async () => {
  startPool({ slots: 1 }, takes("50s"), { timeout: "1m" });
  await kit.pool("api").resize(0);
  const run = await trigger();
  await advanceTo("3d");
  await kit.pool("api").resize(1);
  expect(await ending(run)).toBe("success at 3d50s");
  expect(await run.task("call")).toMatchObject({ tryNumber: 1, rescheduleCount: 0, redeliveryCount: 0 });
});

test("a slot comes back at the timeout, and is not held between retries", async () => {
  const { partner } = startPool({ slots: 1 }, takes("1h"), { timeout: "1m", retries: 1, retryDelay: "10m" });
  await triggerEach("a b");
  await advanceTo("1h");
  expect(partner.times()).toBe("0s 1m 11m 12m");
  expect((await usage()).used).toBe(0);
});

test("a cancelled waiter leaves the line and takes no turn", async () => {
  const { partner } = startPool({ slots: 1 }, takes("1m"));
  await triggerEach("a b c");
  await runOf("b").cancel();
  expect((await usage()).waiting).toBe(1);
  await advanceTo("10m");
  expect([partner.runIds(), partner.times()]).toEqual(["a c", "0s 1m"]);
});

test("shrinking a pool lets running tasks finish, and starts none until there is room", async () => {
  const { partner } = startPool({ slots: 3 }, (context) => takes(context.runId === "a" ? "3m" : "1m")(context));
  await triggerEach("a b c d e");
  await kit.pool("api").resize(1);
  await advanceTo("10m");
  expect(partner.times()).toBe("0s 0s 0s 3m 4m");
});

test("a resize outlives a deploy, until the code changes the size", async () => {
  const { flow } = startPool({ slots: 2 }, () => 1);
  await kit.pool("api").resize(8);
  await kit.deploy({ dags: [flow], pools: { api: { slots: 2 } } });
  expect((await usage()).slots).toBe(8);
  await kit.deploy({ dags: [flow], pools: { api: { slots: 3 } } });
  expect((await usage()).slots).toBe(3);
});

test("a rate limit holds in every window, not only in fixed ones", async () => {
  const { partner } = startPool({ slots: 10, rateLimit: { limit: 2, per: "1m" } }, () => 1);
  await trigger("a");
  await advanceTo("50s");
  await triggerEach("b c d e");
  await advanceTo("10m");
  expect(partner.times()).toBe("0s 50s 1m 1m50s 2m");
});

test("retries count against a rate limit", async () => {
  const { partner } = startPool({ slots: 10, rateLimit: { limit: 1, per: "1h" } }, down, { retries: 2 });
  await (await trigger()).finish();
  expect(partner.times()).toBe("0s 1h 2h");
});

test.each([
  [true, "0s 10m 10m"],
  [false, "0s 1m 10m"],
])("with holdPool %s, a reschedule gives the starts %s", async (holdPool, times) => {
  const retryPolicy = { action: "reschedule", delay: "10m", maxReschedules: 1, holdPool } as const;
  const { partner } = startPool({ slots: 5 }, () => partner.calls.length > 1 || busy(), { retryPolicy });
  await trigger("a");
  await advanceTo("1m");
  await trigger("b");
  await advanceTo("1h");
  expect(partner.times()).toBe(times);
  expect((await usage()).heldUntil).toBeNull();
});

test("a shorter hold does not end a longer one", async () => {
  const { partner } = startPool({ slots: 5 }, (context) => partner.calls.length > 2 || takes("1m", busy)(context), {
    retryPolicy: ({ runId }) => ({
      action: "reschedule",
      delay: runId === "a" ? "1h" : "5m",
      maxReschedules: 1,
      holdPool: true,
    }),
  });
  await triggerEach("a b");
  await advanceTo("2h");
  expect(partner.times()).toBe("0s 0s 1h1m 1h1m");
});

test("a task that `when` or a circuit skips takes no slot", async () => {
  const flow = dag("flow", { defaults: { pool: "api" } });
  flow.task("unwanted", { when: () => false, run: () => 1 });
  flow.task("guarded", { circuitBreaker: { maxFailures: 1 }, run: () => 1 });
  await start([flow], { pools: { api: { slots: 1 } } })
    .pool("api")
    .resize(0);
  await kit.circuit(flow, "guarded").open();
  expect(await (await trigger()).states()).toEqual({ unwanted: "skipped", guarded: "skipped" });
});

test("a circuit that opens while tasks wait for a slot stops them, and the slot comes back", async () => {
  const { partner } = startPool({ slots: 1 }, takes("1m", down), { circuitBreaker: { maxFailures: 1 } });
  await triggerEach("a b c");
  expect(await ending(runOf("c"))).toBe("degraded at 1m");
  expect(partner.runIds()).toBe("a");
  expect(await usage()).toMatchObject({ used: 0, waiting: 0 });
});

test("a probe that has to wait for a slot still closes its circuit", async () => {
  const { partner } = startPool({ slots: 1 }, takes("1m"), { circuitBreaker: { maxFailures: 1, whenOpen: "wait" } });
  await kit.circuit("flow", "call").open({ duration: "1h" });
  await kit.pool("api").resize(0);
  await triggerEach("a b c");
  await advanceTo("2h");
  await kit.pool("api").resize(1);
  await advanceTo("3h");
  expect(partner.times()).toBe("2h 2h1m 2h2m");
});

test("priority decides among a DAG's own tasks when a slot comes free", async () => {
  const partner = service(takes("1m"));
  const flow = dag("flow", { defaults: { pool: "api" } });
  for (const [taskId, priority] of Object.entries({ low: -1, plain: 0, high: 5 })) {
    flow.task(taskId, { priority, run: partner.call });
  }
  await (await start([flow], { pools: { api: { slots: 1 } } }).trigger(flow)).finish();
  expect(partner.calls.map(({ taskId }) => taskId)).toEqual(["high", "plain", "low"]);
});

test("concurrency counts items of all runs, and is not held between retries or reschedules", async () => {
  const partner = service(takes("1m", ({ tryNumber }) => tryNumber > 1 || down()));
  const flow = dag("flow");
  const each = flow.task("list", { run: () => range(2) });
  flow.task("call", { each, concurrency: 2, retries: 1, retryDelay: "1h", run: partner.call });
  start([flow]);
  await triggerEach("a b");
  await advanceTo("2h");
  expect(partner.times()).toBe("0s 0s 1m 1m 1h1m 1h1m 1h2m 1h2m");
});

test("a concurrency slot comes back after a cancel", async () => {
  const partner = service(takes("4m"));
  startTask({ concurrency: 1, run: partner.call });
  await triggerEach("a b");
  await runOf("a").cancel();
  await advanceTo("1m");
  expect(partner.runIds()).toBe("a b");
});

test("a deploy that takes a task out of a closed pool frees its waiters", async () => {
  const { partner } = startPool({ slots: 1 }, () => 1);
  await kit.pool("api").resize(0);
  const run = await trigger();
  const unpooled = dag("flow");
  unpooled.task("call", { run: partner.call });
  await kit.deploy({ dags: [unpooled] });
  expect((await run.finish({ within: "1h" })).state).toBe("success");
});
