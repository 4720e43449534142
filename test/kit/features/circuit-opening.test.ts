import { type CircuitBreakerOptions, dag, FailError, SkipError, type TaskDefaults } from "bide";
import { describe, expect, test } from "vitest";
import { advanceTo, busy, down, elapsed, ending, kit, range, runOf, runStates } from "./support.ts";
import { service, start, startTask, stateOf, takes, trigger, triggerEach } from "./support.ts";

const circuit = () => kit.circuit("flow", "call");
const circuitState = async () => (await circuit().get()).state;

/** Runs whose id starts with "ok" succeed, and the others fail. */
function startCircuit(circuitBreaker: CircuitBreakerOptions, options: TaskDefaults = {}) {
  const api = service(({ runId }) => runId.startsWith("ok") || down());
  startTask({ circuitBreaker, ...options, run: api.call });
  return api;
}

describe("what opens it", () => {
  test("without a window, maxFailures in a row", async () => {
    startCircuit({ maxFailures: 3 });
    await triggerEach("a b ok c d");
    expect(await circuit().get()).toMatchObject({ state: "closed", failureCount: 2 });
    await kit.advance("100d");
    await trigger("e");
    expect(await circuit().get()).toMatchObject({ state: "open", openedReason: expect.stringContaining("3") });
  });

  test("with a window, whatever succeeded between the failures", async () => {
    startCircuit({ maxFailures: 3, window: "1h" });
    await triggerEach("a ok1 b ok2 c");
    expect(await circuitState()).toBe("open");
  });

  test("the window truly rolls", async () => {
    startCircuit({ maxFailures: 3, window: "1h" });
    const states = [];
    for (const at of ["1s", "50m", "1h10m", "1h20m"]) {
      await advanceTo(at);
      await trigger();
      states.push(await circuitState());
    }
    expect(states).toEqual(["closed", "closed", "closed", "open"]);
  });

  test("a failure leaves the count when it leaves the window", async () => {
    startCircuit({ maxFailures: 3, window: "1h" });
    await trigger();
    await advanceTo("59m");
    expect((await circuit().get()).failureCount).toBe(1);
    await advanceTo("61m");
    expect((await circuit().get()).failureCount).toBe(0);
  });

  test.each([
    [false, 1],
    [true, 3],
  ])("with countRetries %s, three failed tries count %i", async (countRetries, failureCount) => {
    startCircuit({ maxFailures: 9, countRetries }, { retries: 2 });
    await (await trigger()).finish();
    expect(await circuit().get()).toMatchObject({ failureCount });
  });

  test.each<[string, TaskDefaults, () => unknown, number]>([
    ["a FailError", {}, () => Promise.reject(new FailError("Broken")), 2],
    ["a timeout", { timeout: "1m" }, () => new Promise(() => {}), 2],
    ["a bound that is reached", { retryPolicy: { action: "reschedule", maxReschedules: 3 } }, busy, 2],
    ["a FailError that is excused", {}, () => Promise.reject(new FailError("Input", { countsAsFailure: false })), 1],
    ["a decision that is excused", { retryPolicy: { action: "fail", countsAsFailure: false } }, down, 1],
    ["an excused retry with none left", { retryPolicy: { action: "retry", countsAsFailure: false } }, down, 1],
    ["a skip", {}, () => Promise.reject(new SkipError()), 1],
  ])("after one failure, %s is counted or not", async (_name, options, answer, failureCount) => {
    const run = ({ runId }: { runId: string }) => (runId === "first" ? Promise.reject(new FailError()) : answer());
    startTask({ circuitBreaker: { maxFailures: 9 }, ...options, run }, {}, { patience: "1ms" });
    await trigger("first");
    await (await trigger()).finish();
    expect(await circuit().get()).toMatchObject({ failureCount });
  });

  test("not a cancel, a mark or a run's timeout", async () => {
    startTask({ circuitBreaker: { maxFailures: 1 }, run: takes("2m", down) }, { timeout: "1m" });
    await (await trigger()).cancel();
    await (await trigger()).mark("call", "failed");
    await trigger();
    await kit.advance("1h");
    expect(await circuit().get()).toMatchObject({ state: "closed", failureCount: 0 });
  });

  test("each item of a mapped task", async () => {
    const api = service(down);
    const flow = dag("flow");
    const each = flow.task("list", { run: () => range(10) });
    flow.task("call", { each, concurrency: 1, circuitBreaker: { maxFailures: 3 }, run: api.call });
    const run = await start([flow]).trigger(flow);
    await run.finish();
    expect(await run.task("call")).toMatchObject({ state: "failed", itemCounts: { failed: 3, skipped: 7 } });
  });

  test("a reset empties the count", async () => {
    startCircuit({ maxFailures: 2, window: "1d" });
    await triggerEach("a b");
    await circuit().reset();
    await trigger("c");
    expect(await circuit().get()).toMatchObject({ state: "closed", failureCount: 1 });
  });
});

describe("while it is open", () => {
  test("a skip's note says why, since when and until when", async () => {
    const api = startCircuit({ maxFailures: 1, resetDelay: "3h" });
    await trigger("a");
    const { note } = await (await trigger("b")).task("call");
    expect(note).toMatch(/^Circuit open: .*The service is down/);
    expect(note).toMatch(/2027-01-01T00:00.*2027-01-01T03:00/);
    expect([api.runIds(), await runStates()]).toEqual(["a", "failed degraded"]);
  });

  test("fail fails without a retry, and neither counts nor delays recovery", async () => {
    const api = startCircuit({ maxFailures: 1, resetDelay: "3h", whenOpen: "fail" }, { retries: 1 });
    await (await trigger("a")).finish();
    await advanceTo("1h");
    expect(await ending(await trigger("b"))).toBe("failed at 1h");
    const { failureCount, resetAfter } = await circuit().get();
    expect([api.runIds(), failureCount, elapsed(resetAfter)]).toEqual(["a a", 1, "3h30s"]);
  });

  test("a waiter fails after 24 hours, and leaves the line", async () => {
    startCircuit({ maxFailures: 1, whenOpen: "wait" });
    await trigger("a");
    const run = await trigger("ok");
    expect(elapsed((await run.task("call")).waitingOn?.givesUpAt)).toBe("1d");
    expect(await ending(run)).toBe("failed at 1d");
    expect(await circuit().get()).toMatchObject({ waiting: 0, failureCount: 1 });
  });

  test("maxWait spans failed probes", async () => {
    startCircuit({ maxFailures: 1, whenOpen: "wait", resetDelay: "1h", maxWait: "2h30m" });
    await triggerEach("a b c d");
    expect(await ending(runOf("d"))).toBe("failed at 2h30m");
  });

  test("without resetDelay it stays open", async () => {
    startCircuit({ maxFailures: 1 });
    await trigger("a");
    await kit.advance("300d");
    expect(await stateOf(await trigger("ok"))).toBe("degraded");
  });

  test("a retry that was waiting meets it", async () => {
    const api = startCircuit({ maxFailures: 1 }, { retries: 1, retryDelay: "1h" });
    const run = await trigger("a");
    await circuit().open();
    expect(await ending(run)).toBe("degraded at 1h");
    expect(api.times()).toBe("0s");
  });

  test("downstream tasks follow their trigger rules", async () => {
    const flow = dag("flow");
    const after = [flow.task("call", { circuitBreaker: { maxFailures: 1 }, run: () => 1 })];
    flow.task("strict", { after, run: () => 1 });
    flow.task("lenient", { after, triggerRule: "none_failed", run: () => 1 });
    start([flow]);
    await circuit().open();
    const run = await trigger();
    expect(await run.states()).toEqual({ call: "skipped", strict: "skipped", lenient: "success" });
    expect(await stateOf(run)).toBe("degraded");
  });

  test("`when` is asked first, so what would not have run is not degraded or replayed", async () => {
    const flow = dag("flow");
    flow.task("call", { when: () => false, circuitBreaker: { maxFailures: 1 }, run: () => 1 });
    start([flow]);
    await circuit().open();
    expect(await stateOf(await trigger())).toBe("success");
    await circuit().reset();
    expect((await circuit().replay()).instances).toBe(0);
  });

  test("its skip does not satisfy dependsOnPast, until that is replayed", async () => {
    startTask({ circuitBreaker: { maxFailures: 1 }, dependsOnPast: true, run: () => 1 }, { schedule: "@hourly" });
    await circuit().open();
    await advanceTo("1h30m");
    await circuit().reset();
    await advanceTo("2h30m");
    expect(await runStates()).toBe("degraded running");
    await circuit().replay();
    expect(await runStates()).toBe("success success");
  });
});

describe("maxConsecutiveFailedRuns", () => {
  test("a success starts the count again, and a pause is alerted once", async () => {
    startTask({ run: ({ runId }) => runId === "ok" || down() }, { maxConsecutiveFailedRuns: 3 });
    await triggerEach("a b ok c d");
    expect((await kit.status("flow")).paused).toBe(false);
    await triggerEach("e f");
    expect(await runStates()).toBe("failed failed success failed failed failed queued");
    expect(kit.alerts.filter(({ kind }) => kind === "dag_paused")).toHaveLength(1);
  });

  test("it stops a schedule, and unpausing starts the count again", async () => {
    const api = service(down);
    startTask({ run: api.call }, { schedule: "@hourly", maxConsecutiveFailedRuns: 2 });
    await advanceTo("10h30m");
    await kit.unpause("flow");
    await advanceTo("1d");
    expect(api.times()).toBe("1h 2h 11h 12h");
  });
});
