import { type CircuitBreakerOptions, dag, FailError, SkipError, type TaskContext, type TaskDefaults } from "bide";
import { describe, expect, test } from "vitest";
import { BusyError, advanceTo, busy, down, elapsed, ending, kit, range, runOf, runStates } from "./support.ts";
import { service, start, startTask, takes, trigger, triggerEach } from "./support.ts";

const circuit = () => kit.circuit("flow", "call");
const events = async () => (await circuit().history()).map(({ event, at }) => `${event} ${elapsed(at)}`);
const WAITING = { maxFailures: 1, resetDelay: "1h", whenOpen: "wait" } as const;

/** A circuit that opened at 0s. `answers` is by run id, and any other run succeeds. */
async function startOpen(
  answers: Record<string, (context: TaskContext) => unknown>,
  circuitBreaker: CircuitBreakerOptions = WAITING,
  options: TaskDefaults = {},
) {
  const api = service((context) => answers[context.runId]?.(context));
  const run = (context: TaskContext) =>
    context.runId === "opener" ? Promise.reject(new FailError()) : api.call(context);
  const flow = startTask({ circuitBreaker, ...options, run });
  await trigger("opener");
  return { api, flow };
}

describe("the probe", () => {
  test("is let through at exactly resetDelay, and its success closes the circuit and empties the count", async () => {
    const { api } = await startOpen({}, { maxFailures: 1, window: "1d", resetDelay: "1h" });
    await advanceTo("59m59s");
    await trigger("early");
    await advanceTo("1h1s");
    expect((await circuit().get()).state).toBe("half_open");
    await trigger("probe");
    expect(api.runIds()).toBe("probe");
    expect(await circuit().get()).toMatchObject({ state: "closed", failureCount: 0, openedAt: null });
  });

  test("is the oldest waiter, and the others wait for its verdict", async () => {
    const { api } = await startOpen({ a: takes("4m") });
    await triggerEach("a b c");
    await advanceTo("1h2m");
    await trigger("d");
    expect(api.runIds()).toBe("a");
    await advanceTo("2h");
    expect([api.runIds(), api.times()]).toEqual(["a b c d", "1h 1h4m 1h4m 1h4m"]);
    expect(api.calls.map(({ tryNumber }) => tryNumber)).toEqual([1, 1, 1, 1]);
  });

  test.each([
    ["skip", "degraded"],
    ["fail", "failed"],
  ] as const)("with whenOpen %s, those that waited for a failed probe end their runs %s", async (whenOpen, state) => {
    const { api } = await startOpen({ probe: takes("4m", down) }, { ...WAITING, whenOpen });
    await advanceTo("2h");
    await triggerEach("probe other");
    expect(await runOf("other").states()).toEqual({ call: "waiting" });
    expect(await ending(runOf("other"))).toBe(`${state} at 2h4m`);
    expect(api.runIds()).toBe("probe");
  });

  test("opens it again with one failed try, and its next try meets the open circuit", async () => {
    const { api } = await startOpen({ probe: down }, { maxFailures: 1, resetDelay: "1h" }, { retries: 3 });
    await advanceTo("2h");
    expect(await ending(await trigger("probe"))).toBe("degraded at 2h30s");
    expect([api.times(), elapsed((await circuit().get()).resetAfter)]).toEqual(["2h", "3h"]);
    expect(await events()).toEqual(["opened 0s", "reopened 2h"]);
  });

  test.each([
    ["skips itself", new SkipError()],
    ["fails on bad input", new FailError("Input", { countsAsFailure: false })],
  ])("hands its turn on when it %s", async (_name, error) => {
    const { api } = await startOpen({ a: takes("1m", () => Promise.reject(error)), b: takes("1m") });
    await triggerEach("a b c");
    await advanceTo("2h");
    expect(api.times()).toBe("1h 1h1m 1h2m");
  });

  test.each(["cancel", "clear"] as const)("hands its turn on after a %s", async (action) => {
    const { api } = await startOpen({ a: takes("4m"), b: takes("1m") });
    await triggerEach("a b");
    await advanceTo("1h1m");
    await runOf("a")[action]();
    await advanceTo("1h20m");
    expect(api.runIds()).toMatch(/^a (a )?b/);
    expect((await circuit().get()).state).toBe("closed");
  });

  test("hands its turn on when it is lost", async () => {
    const { flow } = await startOpen({ a: takes("1m"), b: takes("1m") });
    await triggerEach("a b");
    await advanceTo("1h30s");
    await kit.deploy({ dags: [flow] });
    await advanceTo("1h5m");
    expect(await runStates()).toBe("failed success success");
    expect((await events()).length).toBe(2);
  });

  test("hands its turn on only after the delay, when it is rescheduled", async () => {
    const retryPolicy = { on: BusyError, action: "reschedule", delay: "10m", maxReschedules: 1 } as const;
    const { api } = await startOpen({ a: ({ rescheduleCount }) => rescheduleCount || busy() }, WAITING, {
      retryPolicy,
    });
    await triggerEach("a b");
    await advanceTo("1h5m");
    await trigger("c");
    await advanceTo("2h");
    expect(api.times()).toBe("1h 1h10m 1h10m 1h10m");
  });

  test("is not a waiter that was cancelled", async () => {
    const { api } = await startOpen({});
    await triggerEach("a b");
    await runOf("a").cancel();
    expect((await circuit().get()).waiting).toBe(1);
    await advanceTo("2h");
    expect([api.runIds(), api.times()]).toEqual(["b", "1h"]);
  });

  test("may be a sensor, whose 'not yet' does not stop the others for good", async () => {
    const flow = dag("flow");
    flow.sensor("call", { circuitBreaker: WAITING, interval: "5m", timeout: "1d", poke: ({ runId }) => runId === "b" });
    start([flow]);
    await circuit().open({ duration: "1h" });
    await triggerEach("a b");
    await advanceTo("1h15m");
    expect(await runStates()).toBe("running success");
  });
});

describe("a result that began before it opened", () => {
  test.each([
    ["success does not close it", () => "done"],
    ["failure does not delay its recovery", down],
  ])("%s", async (_name, finish) => {
    const run = (context: TaskContext) => (context.runId === "slow" ? takes("4m", finish)(context) : down());
    startTask({ circuitBreaker: { maxFailures: 1, resetDelay: "3m" }, run });
    await trigger("slow");
    await advanceTo("10s");
    await trigger("opener");
    await advanceTo("5m");
    const { state, resetAfter } = await circuit().get();
    expect([state, elapsed(resetAfter)]).toEqual(["half_open", "3m10s"]);
  });

  test("failure does not open it again once it has closed", async () => {
    const run = (context: TaskContext) => (context.runId === "slow" ? takes("4m", down)(context) : down());
    startTask({ circuitBreaker: { maxFailures: 1 }, run });
    await triggerEach("slow opener");
    await advanceTo("1m");
    await circuit().reset();
    await advanceTo("5m");
    expect((await circuit().get()).state).toBe("closed");
  });
});

test("what was parked is released at a measured pace", async () => {
  const api = service();
  const flow = dag("flow");
  flow.task("call", { each: flow.task("list", { run: () => range(300) }), circuitBreaker: WAITING, run: api.call });
  start([flow]);
  await circuit().open({ duration: "1h" });
  expect((await (await trigger()).finish({ within: "1h5m" })).state).toBe("success");
  const firstMs = +(api.calls[0]?.at ?? 0);
  expect(api.calls).toHaveLength(300);
  expect(api.calls.filter(({ at }) => +at < firstMs + 500).length).toBeLessThan(100);
});

test("a maintenance window ends with a probe, and is in the history with its reason and actor", async () => {
  const api = service();
  startTask({ circuitBreaker: { maxFailures: 5, whenOpen: "wait" }, run: api.call });
  await circuit().open({ duration: "2h", reason: "Upgrade" });
  const run = await trigger();
  expect(elapsed((await run.task("call")).waitingOn?.until)).toBe("2h");
  expect(await ending(run)).toBe("success at 2h");
  expect(await circuit().history()).toMatchObject([
    { event: "opened_by_hand", reason: expect.stringContaining("Upgrade"), actor: "test" },
    { event: "closed" },
  ]);
});

test("a probe's success does not end a maintenance window that began while it ran", async () => {
  await startOpen({ a: takes("4m") });
  await trigger("a");
  await advanceTo("1h1m");
  await circuit().open({ duration: "5h" });
  await advanceTo("2h");
  expect((await circuit().get()).state).toBe("open");
});

test("an outage with many failed probes is one incident", async () => {
  const api = service(down);
  startTask({ circuitBreaker: { maxFailures: 2, resetDelay: "3h30m" }, run: api.call }, { schedule: "@hourly" });
  await advanceTo("1d");
  api.answer = () => "up";
  await advanceTo("2d");
  expect(kit.alerts.map(({ kind }) => kind).filter((kind) => kind.startsWith("circuit"))).toEqual([
    "circuit_opened",
    "circuit_closed",
  ]);
});

test("a deploy that removes the circuit frees its waiters", async () => {
  await startOpen({}, { maxFailures: 1, whenOpen: "wait" });
  const run = await trigger("a");
  const unguarded = dag("flow");
  unguarded.task("call", { run: () => 1 });
  await kit.deploy({ dags: [unguarded] });
  expect((await run.finish()).state).toBe("success");
});

describe("replay", () => {
  test("runs only the skipped items, and what follows them", async () => {
    const [api, sum] = [service(({ item }) => item), service(({ inputs }) => inputs)];
    const flow = dag("flow");
    const each = flow.task("list", { run: () => ["acme", "globex"] });
    const call = flow.task("call", {
      each,
      circuitBreaker: { maxFailures: 1, key: ({ item }) => item },
      run: api.call,
    });
    flow.task("sum", { after: [call], run: sum.call });
    const acme = start([flow]).circuit(flow, "call", "acme");
    await acme.open();
    const run = await trigger();
    expect((await kit.circuit(flow, "call", "globex").replay()).instances).toBe(0);
    await acme.reset();
    await acme.replay();
    expect((await run.finish()).state).toBe("success");
    expect(api.calls.map(({ item }) => item)).toEqual(["globex", "acme"]);
    expect(sum.calls).toMatchObject([{ inputs: { call: ["acme", "globex"] } }]);
  });

  test("leaves alone what was cleared, marked or deleted since", async () => {
    const { api } = await startOpen({}, { maxFailures: 1 });
    await triggerEach("cleared marked deleted left");
    await circuit().reset();
    await runOf("cleared").clear();
    await runOf("marked").mark("call", "success");
    await runOf("deleted").delete();
    expect((await circuit().replay()).runs).toEqual([{ dagId: "flow", runId: "left" }]);
    expect(api.runIds()).toBe("cleared left");
  });

  test("into a service that is still down costs one probe, and can be done again", async () => {
    const { api } = await startOpen({}, { maxFailures: 1, resetDelay: "1h" });
    await triggerEach("a b c");
    api.answer = down;
    await advanceTo("2h");
    await circuit().replay();
    await advanceTo("4h");
    api.answer = () => "up";
    expect((await circuit().replay()).instances).toBe(2);
    await advanceTo("5h");
    expect([api.runIds(), await runStates()]).toEqual(["a b c", "failed failed success success"]);
  });
});
