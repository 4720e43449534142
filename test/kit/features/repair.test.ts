import { dag } from "bide";
import { describe, expect, test, vi } from "vitest";
import { advanceTo, down, ending, kit, range, runOf, runStates, service } from "./support.ts";
import { start, startTask, stateOf, takes, trigger, triggerEach } from "./support.ts";

/** a → b → c, and `side` by itself. */
function startChain(failing = "") {
  const worker = service(({ taskId, tryNumber }) => (failing.includes(taskId) && tryNumber === 1 ? down() : taskId));
  const flow = dag("flow");
  const a = flow.task("a", { run: worker.call });
  const b = flow.task("b", { after: [a], run: worker.call });
  flow.task("c", { after: [b], run: worker.call });
  flow.task("side", { run: worker.call });
  start([flow]);
  /** The tasks that ran since it was last asked. */
  const ran = () =>
    worker.calls
      .splice(0)
      .map(({ taskId }) => taskId)
      .sort()
      .join(" ");
  return { worker, ran };
}

describe("clear", () => {
  test.each([
    ["", {}, "a b c side"],
    ["", { taskIds: ["a"] }, "a"],
    ["", { taskIds: ["b"], downstream: true }, "b c"],
    ["", { onlyFailed: true }, ""],
    ["b", { onlyFailed: true }, "b c"],
    ["a", { taskIds: ["a"] }, "a b c"],
    ["b", { taskIds: ["a"], downstream: true, onlyFailed: true }, "b c"],
  ])("where %j failed, %j runs %j, as its dry run says", async (failing, options, again) => {
    const { ran } = startChain(failing);
    const run = await trigger();
    ran();
    const { changed } = await run.clear({ ...options, dryRun: true });
    expect(ran()).toBe("");
    expect((await run.clear(options)).changed).toEqual(changed);
    expect([ran(), await stateOf(run)]).toEqual([again, "success"]);
  });

  test("a task whose upstream is still failed is blocked again", async () => {
    const { ran } = startChain("a");
    const run = await trigger();
    ran();
    await run.clear({ taskIds: ["b"] });
    expect([ran(), await stateOf(run)]).toEqual(["", "failed"]);
  });

  test("an unknown task is refused, and nothing is cleared", async () => {
    const { ran } = startChain();
    const run = await trigger();
    ran();
    await expect(run.clear({ taskIds: ["a", "sied"] })).rejects.toThrow(/sied/);
    expect(ran()).toBe("");
  });

  test("a cleared task runs today's code, with today's retries and its backoff from the start", async () => {
    startTask({ retries: 1, retryDelay: "1m", run: down });
    const run = await trigger();
    await advanceTo("1h");
    const today = service(down);
    const flow = dag("flow");
    flow.task("call", { retries: 2, retryDelay: "1m", backoff: "exponential", run: today.call });
    await kit.deploy({ dags: [flow] });
    await run.clear();
    await run.finish();
    expect(today.times()).toBe("1h 1h1m 1h3m");
    expect((await run.tries("call")).map(({ tryNumber }) => tryNumber)).toEqual([1, 2, 3, 4, 5]);
  });

  test("a cleared run waits its turn under maxActiveRuns", async () => {
    const worker = service(takes("2m"));
    startTask({ run: worker.call }, { maxActiveRuns: 1 });
    await triggerEach("a b");
    await advanceTo("3m");
    await runOf("a").clear();
    await advanceTo("1h");
    expect(worker.times()).toBe("0s 2m 4m");
  });

  test("a cancelled run goes on from where it was", async () => {
    const { worker, ran } = startChain();
    worker.answer = takes("1m");
    const run = await trigger();
    await advanceTo("90s");
    await run.cancel();
    ran();
    await run.clear({ taskIds: ["b"] });
    expect(await ending(run)).toBe("success at 3m30s");
    expect(ran()).toBe("b c");
  });
});

describe("mark", () => {
  test.each([
    ["success", "success", "success"],
    ["skipped", "skipped", "success"],
    ["failed", "upstream_failed", "failed"],
  ] as const)("a running task marked %s leaves the next %s, and its result is ignored", async (state, next, end) => {
    const { worker } = startChain();
    worker.answer = (context) => context.taskId !== "a" || takes("2m")(context);
    const run = await trigger();
    await run.mark("a", state);
    await advanceTo("1h");
    expect(await run.tasks()).toMatchObject([{ state, output: null }, { state: next }, { state: next }, {}]);
    expect([await stateOf(run), worker.calls[0]?.signal.aborted]).toEqual([end, true]);
  });

  test("a task that is marked before its turn never runs", async () => {
    const { worker, ran } = startChain();
    worker.answer = takes("1m");
    const run = await trigger();
    await run.mark("b", "success");
    expect((await run.finish()).state).toBe("success");
    expect(ran()).toBe("a c side");
  });

  test("marking a finished run's last task as failed fails the run", async () => {
    startChain();
    const run = await trigger();
    await run.mark("c", "failed");
    expect(await stateOf(run)).toBe("failed");
  });
});

describe("cancel and timeout", () => {
  test("a cancel ends every kind of wait, and fires no callback and no alert", async () => {
    const [worker, callback] = [service(down), vi.fn()];
    const flow = dag("flow", { onFailure: callback, defaults: { onFailure: callback } });
    const retrying = flow.task("retrying", { retries: 1, run: worker.call });
    flow.task("cleanup", { after: [retrying], triggerRule: "all_done", run: worker.call });
    flow.task("items", { each: flow.task("list", { run: () => range(20) }), run: takes("1m") });
    flow.sensor("sensor", { timeout: "1h", poke: () => false });
    flow.sleep("nap", { duration: "1h" });
    flow.waitForEvent("event", { timeout: "1h" });
    const run = await start([flow]).trigger(flow);
    await run.cancel();
    await advanceTo("1d");
    const left = (await run.tasks()).filter(({ state, waitingOn }) => state !== "cancelled" || waitingOn);
    expect(left).toMatchObject([{ taskId: "list" }]);
    expect([worker.times(), callback.mock.calls, kit.alerts]).toEqual(["0s", [], []]);
  });

  test("a queued run can be cancelled, and a cancelled run frees its place", async () => {
    startTask({ run: takes("1m") }, { maxActiveRuns: 1 });
    await triggerEach("a b c");
    await runOf("b").cancel();
    await runOf("a").cancel();
    expect(await runStates()).toBe("cancelled cancelled running");
    expect(await runOf("b").states()).toEqual({ call: "cancelled" });
  });

  test("a timeout counts from the run's start, aborts its tasks, and calls onFailure", async () => {
    const [worker, onFailure] = [service(takes("4m")), vi.fn()];
    startTask({ run: worker.call }, { timeout: "1m", maxActiveRuns: 1, onFailure });
    await triggerEach("a b");
    expect(await ending(runOf("b"))).toBe("failed at 2m");
    await kit.advance("30s");
    expect(worker.calls.map(({ signal }) => signal.aborted)).toEqual([true, true]);
    expect(onFailure).toHaveBeenCalledTimes(2);
  });

  test("a run that timed out gets its whole time again after a clear", async () => {
    startTask({ run: takes("4m") }, { timeout: "1m" });
    const run = await trigger();
    await advanceTo("1h");
    await run.clear({ onlyFailed: true });
    expect(await ending(run)).toBe("failed at 1h1m");
  });
});

test("a deleted run's id starts with none of its tries and logs", async () => {
  const worker = service(({ log }) => log("ran"));
  startTask({ run: worker.call });
  await (await trigger("again")).delete();
  const run = await trigger("again");
  expect([(await run.tries("call")).length, (await run.logs("call")).length]).toEqual([1, 1]);
  expect(worker.calls).toHaveLength(2);
});
