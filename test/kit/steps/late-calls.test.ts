// Calls that are late, and executions that are lost, each at the one moment at which it matters.
import { dag, type DagHandle } from "bide";
import { expect, test } from "vitest";
import { resolveDefinitions } from "../../../src/define/scheduler/options.ts";
import { promisesSettled, VirtualClock } from "../../../src/testing/platform/clock.ts";
import type { Conditions } from "../../../src/testing/platform/conditions.ts";
import { VirtualPlatform } from "../../../src/testing/platform/platform.ts";

const run = { runId: "r", actor: "test" };
const plainClear = { ...run, downstream: false, onlyFailed: false, dryRun: false };

async function startRun(dags: DagHandle[], carry: (clock: VirtualClock) => Conditions["carry"]) {
  const clock = new VirtualClock(Date.UTC(2027, 0));
  const platform = new VirtualPlatform(resolveDefinitions({ dags }), clock, {
    env: () => ({}),
    carry: carry(clock),
    copy: (value) => structuredClone(value),
    deliveries: (messages) => [{ delayMs: 0, messages }],
    alarmDelays: () => [0],
    log: () => {},
    crashed: () => {},
  });
  async function advance(seconds: number) {
    const untilMs = clock.nowMs + seconds * 1_000;
    clock.setTimer(seconds * 1_000, () => {});
    do await promisesSettled();
    while (clock.fireNext(untilMs));
  }
  const { callDag } = platform.client("test");
  await callDag("flow", "trigger", { runs: [{ runId: "r", params: "{}" }], trigger: "api", actor: "test" });
  return { platform, callDag, advance };
}

test("a detached child is not run again when its caller resumes without having stored the call", async () => {
  const seen = { calls: 0, childRuns: 0 };
  const child = dag("child");
  child.task("work", { run: () => ++seen.childRuns });
  const flow = dag("flow");
  flow.task("call", { run: ({ step }) => step.call("it", child, { wait: false }) });
  const { callDag, advance } = await startRun([flow, child], () => async (call, perform) => {
    const answer = await perform();
    if (call.command === "callRun" && ++seen.calls === 1) call.from.kill();
    return answer;
  });
  await advance(5);
  await callDag("flow", "clear", plainClear);
  await advance(60);
  expect(seen).toEqual({ calls: 2, childRuns: 1 });
});

test("a watch that arrives after it was called off is not kept", async () => {
  const source = dag("source");
  source.task("load", { run: () => {} });
  const flow = dag("flow");
  flow.task("call", { run: ({ step }) => step.waitForRun("it", source, { timeout: "1h" }) });
  const arrived: string[] = [];
  const { platform, callDag, advance } = await startRun([flow, source], (clock) => async (call, perform) => {
    if (call.command === "watchRun") await clock.sleep(20_000);
    if (call.to === "dag" && call.name === "source") arrived.push(call.command);
    return perform();
  });
  await advance(1);
  await callDag("flow", "cancel", run);
  await advance(60);
  expect(arrived).toEqual(["hear", "watchRun"]);
  expect(platform.objects.dag.get("source")!.store.list({ prefix: "watches/", limit: 1 })).toEqual([]);
});

test("a teardown whose execution was lost may have torn down", async () => {
  let isDown = false;
  const flow = dag("flow");
  const create = flow.task("create", { run: () => {} });
  const use = flow.task("use", { after: [create], run: () => {} });
  flow.task("drop", { after: [use], teardownOf: create, run: () => (isDown = true) });
  const { callDag, advance } = await startRun([flow], () => async (call, perform) => {
    if (!isDown || call.command !== "exchange") return perform();
    call.from.kill();
    throw new Error("Died.");
  });
  await advance(120);
  expect((await callDag("flow", "getRun", run)).taskCounts).toEqual({ success: 2, queued: 1 });
  const { changed } = await callDag("flow", "clear", { ...plainClear, taskIds: ["use"] });
  expect(changed.map(({ taskId }) => taskId)).toEqual(["create", "use", "drop"]);
});
