// Where two features meet.
import { dag, SkipError } from "bide";
import { expect, test, vi } from "vitest";
import { BusyError, advanceTo, busy, down, ending, kit, range, runOf, runStates, service } from "./support.ts";
import { start, startTask, stateOf, takes, trigger, triggerEach } from "./support.ts";

const circuit = () => kit.circuit("flow", "call");

test("a sensor's timeout ends a first poke that outlasts it", async () => {
  const flow = dag("flow");
  flow.sensor("call", { timeout: "1m", poke: takes("4m", () => false) });
  expect(await ending(await start([flow]).trigger(flow))).toBe("failed at 1m");
});

test("a sensor that times out does not open its circuit", async () => {
  const flow = dag("flow");
  flow.sensor("call", { timeout: "10m", circuitBreaker: { maxFailures: 1 }, poke: () => false });
  expect(await ending(await start([flow]).trigger(flow))).toBe("failed at 10m");
  expect((await circuit().get()).state).toBe("closed");
});

test("a service that hangs until the task's deadline opens its circuit", async () => {
  startTask({ deadline: "1m", circuitBreaker: { maxFailures: 1 }, run: takes("4m") });
  await trigger();
  await advanceTo("10m");
  expect((await circuit().get()).state).toBe("open");
});

test("a task whose errors go on until its deadline opens its circuit", async () => {
  startTask({ deadline: "1h", retries: 99, retryDelay: "25m", circuitBreaker: { maxFailures: 1 }, run: down });
  await (await trigger()).finish();
  expect((await circuit().get()).state).toBe("open");
});

test("each item of a mapped sensor has its own timeout", async () => {
  const flow = dag("flow");
  const each = flow.task("list", { run: () => ["here", "absent"] });
  const call = flow.sensor("call", {
    each,
    timeout: "1h",
    softFail: true,
    poke: ({ item }) => item === "here" && item,
  });
  flow.task("collect", { after: [call], run: ({ inputs }) => inputs.call });
  const run = await start([flow]).trigger(flow);
  expect(await ending(run)).toBe("success at 1h");
  expect((await run.task("collect")).output).toEqual(["here", null]);
});

test("a map can follow a map", async () => {
  const flow = dag("flow");
  const first = flow.task("first", { each: flow.task("list", { run: () => [1, 2] }), run: ({ item }) => item * 10 });
  const second = flow.task("second", { each: first, run: ({ item }) => (item ?? 0) + 1 });
  flow.task("collect", { after: [second], run: ({ inputs }) => inputs.second });
  expect((await (await start([flow]).trigger(flow)).task("collect")).output).toEqual([11, 21]);
});

test("a wait for the circuit uses up none of a policy's count", async () => {
  const api = service(({ rescheduleCount }) => rescheduleCount === 2 || busy());
  startTask({
    circuitBreaker: { maxFailures: 1, whenOpen: "wait" },
    retryPolicy: { on: BusyError, action: "reschedule", delay: "10m", maxReschedules: 2 },
    run: api.call,
  });
  const run = await trigger();
  await circuit().open({ duration: "1h" });
  expect(await ending(run)).toBe("success at 1h10m");
  expect((await run.reschedules("call")).map(({ source }) => source)).toEqual(["policy", "circuit", "policy"]);
});

test("a task that has failed a try is not skipped by a `when` that has turned false since", async () => {
  const flow = dag("flow");
  flow.task("call", { when: () => kit.now.getUTCHours() === 0, retries: 1, retryDelay: "2h", run: down });
  expect(await ending(await start([flow]).trigger(flow))).toBe("failed at 2h");
});

test("a circuit's skip in an upstream task does not satisfy dependsOnPast downstream", async () => {
  const load = service();
  const flow = dag("flow", { schedule: "@hourly" });
  const call = flow.task("call", { circuitBreaker: { maxFailures: 1 }, run: () => 1 });
  flow.task("load", { after: [call], dependsOnPast: true, run: load.call });
  start([flow]);
  await circuit().open();
  await advanceTo("1h30m");
  await circuit().reset();
  await advanceTo("2h30m");
  expect(load.calls).toEqual([]);
  await circuit().replay();
  expect(load.calls.map(({ logicalDate }) => logicalDate.getUTCHours())).toEqual([1, 2]);
});

test("a replay keeps within maxActiveRuns, oldest first", async () => {
  const api = service(takes("1m"));
  startTask({ circuitBreaker: { maxFailures: 1 }, run: api.call }, { maxActiveRuns: 1 });
  await circuit().open();
  await triggerEach("a b c");
  await circuit().reset();
  await circuit().replay();
  await advanceTo("1h");
  expect([api.runIds(), api.times()]).toEqual(["a b c", "0s 1m 2m"]);
});

test("a replay under overlap cancel runs every skipped run, and cancels none", async () => {
  startTask({ circuitBreaker: { maxFailures: 1 }, run: takes("1m") }, { overlap: "cancel" });
  await circuit().open();
  await triggerEach("a b c");
  await circuit().reset();
  await trigger("live");
  await circuit().replay();
  await advanceTo("1h");
  expect(await runStates()).toBe("success success success success");
});

test("a replay reaches a run that is still going, and does not revive one that was cancelled", async () => {
  const api = service();
  const flow = dag("flow");
  flow.task("call", { circuitBreaker: { maxFailures: 1 }, run: api.call });
  flow.sleep("nap", { duration: "1h" });
  start([flow]);
  await circuit().open();
  await triggerEach("going cancelled");
  await runOf("cancelled").cancel();
  await circuit().reset();
  await circuit().replay();
  await advanceTo("2h");
  expect([api.runIds(), await runStates()]).toEqual(["going", "success cancelled"]);
});

test("marking what a circuit skipped as a success makes its run a success", async () => {
  startTask({ circuitBreaker: { maxFailures: 1 }, run: () => 1 });
  await circuit().open();
  const run = await trigger();
  await run.mark("call", "success");
  expect(await stateOf(run)).toBe("success");
});

test("a split circuit's key that is missing fails the task with the cause", async () => {
  startTask({ circuitBreaker: { maxFailures: 1, key: () => undefined as never }, run: () => 1 });
  expect((await (await trigger()).task("call")).error?.message).toMatch(/key/);
});

test("a run's timeout frees the slots and places of its tasks", async () => {
  const flow = dag("flow", { timeout: "1m" });
  flow.task("call", { each: flow.task("list", { run: () => range(9) }), pool: "api", run: takes("4m") });
  await start([flow], { pools: { api: { slots: 2 } } }).trigger(flow);
  await advanceTo("2m");
  expect(await kit.pool("api").get()).toMatchObject({ used: 0, waiting: 0 });
});

test("a run that timed out stays failed when one of its tasks is cleared and others are not", async () => {
  const flow = dag("flow", { timeout: "1m" });
  flow.task("call", { run: (context) => context.tryNumber > 1 || takes("4m")(context) });
  flow.sleep("nap", { duration: "1h" });
  const run = await start([flow]).trigger(flow);
  await run.finish();
  await run.clear({ taskIds: ["call"] });
  expect((await run.finish()).state).not.toBe("success");
});

test("a repaired run calls onSuccess, and one that fails again alerts again", async () => {
  const onSuccess = vi.fn();
  startTask({ run: ({ tryNumber }) => tryNumber === 3 || down() }, { onSuccess });
  const run = await trigger();
  await run.clear();
  await run.clear();
  expect(onSuccess).toHaveBeenCalledOnce();
  expect(new Set(kit.alerts.map(({ id }) => id)).size).toBe(2);
});

test("a failure wins over a skip, whichever comes first", async () => {
  const flow = dag("flow");
  const skipping = flow.task("skipping", { run: () => Promise.reject(new SkipError()) });
  const failing = flow.task("failing", { run: takes("1m", down) });
  flow.task("join", { after: [skipping, failing], run: () => 1 });
  const run = await start([flow]).trigger(flow);
  expect([await ending(run), (await run.task("join")).state]).toEqual(["failed at 1m", "upstream_failed"]);
});

test("a task that changes its inputs or params changes them for nobody else", async () => {
  const flow = dag("flow");
  const source = flow.task("source", { run: () => [1, 2, 3] });
  for (const taskId of ["one", "two"]) {
    flow.task(taskId, {
      after: [source],
      run: ({ inputs, params }) => [inputs.source.pop(), (params as number[]).pop()],
    });
  }
  start([flow]);
  const outputs = (await (await trigger("a", [7, 8])).tasks()).map(({ output }) => output);
  expect(outputs.slice(1)).toEqual([
    [3, 8],
    [3, 8],
  ]);
});

test("a shorter retention applies to the runs that are there", async () => {
  const flow = startTask({ run: () => 1 });
  await trigger();
  await advanceTo("1h");
  await kit.deploy({ dags: [flow], retention: "1d" });
  await advanceTo("2d");
  expect(await kit.runs(flow)).toEqual([]);
});

test.each([
  ["concurrency", { concurrency: 1 }, {}],
  ["maxActiveRuns", {}, { maxActiveRuns: 1 }],
])("a deploy that lifts %s lets the waiters go", async (_name, options, dagOptions) => {
  const api = service(takes("4m"));
  startTask({ ...options, run: api.call }, dagOptions);
  await triggerEach("a b c");
  const flow = dag("flow");
  flow.task("call", { run: api.call });
  await kit.deploy({ dags: [flow] });
  await advanceTo("6m");
  expect(await runStates()).toBe("success success success");
});

test("a deploy that drops dependsOnPast lets the waiters go", async () => {
  startTask({ dependsOnPast: true, run: down });
  await trigger("a");
  await advanceTo("1m");
  await trigger("b");
  const flow = dag("flow");
  flow.task("call", { run: () => 1 });
  await kit.deploy({ dags: [flow] });
  await advanceTo("2h");
  expect(await runStates()).toBe("failed success");
});

test("a deploy that enlarges a pool lets its waiters go", async () => {
  const pools = (slots: number) => ({ api: { slots } });
  const flow = startTask({ pool: "api", run: () => 1 }, {}, { pools: pools(1) });
  await kit.pool("api").resize(0);
  const run = await trigger();
  await kit.deploy({ dags: [flow], pools: pools(2) });
  expect((await run.finish({ within: "2h" })).state).toBe("success");
});

test("a deploy that gives an open circuit a resetDelay lets it recover", async () => {
  startTask({ circuitBreaker: { maxFailures: 1 }, run: down });
  await trigger();
  const flow = dag("flow");
  flow.task("call", { circuitBreaker: { maxFailures: 1, resetDelay: "1h" }, run: () => 1 });
  await kit.deploy({ dags: [flow] });
  await advanceTo("2h");
  expect(await stateOf(await trigger())).toBe("success");
});

test("`when` is asked again after it threw, and after a clear", async () => {
  const answers = [down, () => true, () => false];
  const flow = dag("flow");
  flow.task("call", { when: () => answers.shift()?.() ?? true, retries: 1, run: () => 1 });
  const run = await start([flow]).trigger(flow);
  expect(await ending(run)).toBe("success at 30s");
  await run.clear();
  expect(await run.states()).toEqual({ call: "skipped" });
});

test("a deploy that changes resetDelay leaves a maintenance window as it is", async () => {
  startTask({ circuitBreaker: { maxFailures: 1 }, run: () => 1 });
  await circuit().open();
  const flow = dag("flow");
  flow.task("call", { circuitBreaker: { maxFailures: 1, resetDelay: "1h" }, run: () => 1 });
  await kit.deploy({ dags: [flow] });
  await advanceTo("2h");
  expect(await stateOf(await trigger())).toBe("degraded");
});

test("a replay finds the run that lies behind hundreds of cancelled ones", async () => {
  const flow = dag("flow");
  flow.task("call", { circuitBreaker: { maxFailures: 1 }, run: () => 1 });
  flow.sleep("nap", { duration: "1d" });
  start([flow]);
  await circuit().open();
  for (let cancelled = 0; cancelled < 210; cancelled++) await (await trigger()).cancel();
  await trigger("last");
  await circuit().reset();
  expect((await circuit().replay()).runs).toEqual([{ dagId: "flow", runId: "last" }]);
});

test("ticks that overlap skips in a row are one alert", async () => {
  startTask({ timeout: "14m", run: takes("10m") }, { schedule: "* * * * *", overlap: "skip" });
  await advanceTo("10m30s");
  expect(kit.alerts).toMatchObject([{ kind: "run_never_started" }]);
});
