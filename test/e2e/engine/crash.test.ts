// The full form: CRASH_RUNS=2000 CRASH_KILLS=20 npx vitest run test/e2e/engine/crash.test.ts
import { expect, onTestFinished, test } from "vitest";
import { type Call, Deployment, gate } from "./deployment.ts";

const RUNS = Number(process.env.CRASH_RUNS ?? 90);
const KILLS = Number(process.env.CRASH_KILLS ?? 3);
const TIMEOUT_MS = 90_000 + RUNS * 300;

const runIds = Array.from({ length: RUNS }, (_, at) => String(at));
const reschedulesOf = (runId: string) => Number(runId) % 3;
const isDeclined = (runId: string) => Number(runId) % 100 >= 40 && Number(runId) % 100 < 46;

function answer({ runId, taskId, rescheduleCount }: Call) {
  if (taskId === "reserve" && rescheduleCount < reschedulesOf(runId)) return "busy";
  return taskId === "charge" && isDeclined(runId) ? "throw" : "succeed";
}

test(`${RUNS} runs all finish, as their first try, across ${KILLS} kills`, { timeout: TIMEOUT_MS }, async () => {
  const bide = await new Deployment("crash").start();
  onTestFinished(() => bide.remove());
  const acknowledged = new Set<string>();
  /** A run is asked for again only if its answer was lost. */
  async function trigger(count: number) {
    const waiting = runIds.slice(0, count).filter((runId) => !acknowledged.has(runId));
    const { client } = bide;
    const sender = async () => {
      for (let runId = waiting.shift(); runId; runId = waiting.shift()) {
        await client.trigger("orders", { runId });
        acknowledged.add(runId);
      }
    };
    await Promise.allSettled(Array.from({ length: 4 }, sender));
  }

  for (let kill = 1; kill <= KILLS; kill++) {
    // The kill comes in the middle of a task of this round's last runs, while others are being started.
    const count = Math.floor((RUNS * kill) / KILLS);
    const victim = String(count - 1 - ((kill * 7) % 20));
    const victimTask = kill % 2 === 0 ? "charge" : "reserve";
    const reached = Promise.withResolvers<void>();
    bide.answers.orders = (call) => {
      if (call.runId !== victim || call.taskId !== victimTask) return answer(call);
      reached.resolve();
      return gate().answer;
    };
    const triggered = trigger(count);
    await reached.promise;
    await bide.kill();
    await triggered;
    bide.answers.orders = answer;
    await bide.start();
  }
  await trigger(RUNS);
  expect(acknowledged.size).toBe(RUNS);

  const unfinished = `select ${RUNS} - count(*) as runs from runs where ended_at is not null`;
  await expect.poll(() => bide.sql(unfinished), { timeout: TIMEOUT_MS, interval: 250 }).toEqual([{ runs: 0 }]);

  const states = await bide.sql<{ run_id: string; state: string }>("select run_id, state from runs");
  expect(Object.fromEntries(states.map((run) => [run.run_id, run.state]))).toEqual(
    Object.fromEntries(runIds.map((runId) => [runId, isDeclined(runId) ? "degraded" : "success"])),
  );
  expect(await bide.sql("select * from tries where try_number <> 1")).toEqual([]);
  expect(bide.calls.filter((call) => call.tryNumber !== 1)).toEqual([]);

  // Each execution that history knows of, once, against each that the outside world saw, at least once.
  const recorded = await bide.sql<{ execution: string }>(`
    select run_id || '/' || task_id || '/' || reschedule_count as execution from task_instances
    union all
    select run_id || '/' || task_id || '/' || (count - 1) from reschedules join runs using (dag_id, run_seq) where source = 'policy'`);
  const seen = new Set(bide.calls.map((call) => `${call.runId}/${call.taskId}/${call.rescheduleCount}`));
  expect(recorded.map((row) => row.execution).toSorted()).toEqual([...seen].toSorted());
  expect(seen.size).toBe(runIds.reduce((sum, runId) => sum + 3 + reschedulesOf(runId), 0));
  expect(bide.calls.length - seen.size).toBeGreaterThanOrEqual(KILLS);
});

test("tasks with steps go on where each kill stopped them", { timeout: 180_000 }, async () => {
  const bide = await new Deployment("crash").start();
  onTestFinished(() => bide.remove());
  const nameOf = ({ from }: Call) => from.split(" ")[0]!;
  const places = ["setup", "first", "right", "child", "last", "teardown"];
  // Each run is killed once at a place of its own, and beside whatever the runs before it have left to do.
  for (const place of places) {
    const reached = Promise.withResolvers<void>();
    bide.answers.sync = bide.answers.index = (call) => {
      if (call.runId !== place || nameOf(call) !== place) return "succeed";
      reached.resolve();
      return gate().answer;
    };
    await bide.client.trigger("sync", { runId: place });
    await reached.promise;
    await bide.kill();
    bide.answers.sync = bide.answers.index = () => "succeed";
    await bide.start();
  }

  const stages = [["setup"], ["first"], ["left", "right"], ["child"], ["last"], ["teardown"]];
  for (const runId of places) {
    expect(await bide.ended("sync", runId)).toMatchObject({ state: "success" });
    const calls = bide.calls.filter((call) => call.runId === runId);
    // Only code that a kill cut short runs again, so no run ever goes back a stage.
    const order = calls.map((call) => stages.findIndex((names) => names.includes(nameOf(call))));
    expect(order).toEqual(order.toSorted((a, b) => a - b));
    expect(new Set(calls.map(nameOf))).toEqual(new Set(stages.flat()));
    expect(calls.filter((call) => nameOf(call) === runId).length).toBeGreaterThan(1);
    const { output } = await bide.client.getTaskInstance("sync", runId, "pull");
    const lastSaw = calls.filter((call) => nameOf(call) === "last").map(({ from }) => from);
    expect(new Set(lastSaw)).toEqual(new Set([`last ${String(output)}`]));
    expect(await bide.client.getState("sync", runId)).toMatchObject({ value: 1 });
  }
  expect((await bide.client.listRuns({ dagId: "index" })).items).toHaveLength(places.length);
  expect(bide.calls.filter((call) => call.tryNumber !== 1)).toEqual([]);
});

test("a task that keeps crashing fails for it, and its bystanders do not", { timeout: 120_000 }, async () => {
  const bide = await new Deployment("crash").start();
  onTestFinished(() => bide.remove());
  let crashes = 0;
  let hanging = new Set<string>();
  // Twice all three die together. Then each runs alone, where only the crasher goes on dying.
  bide.answers.shared = ({ taskId }) => {
    if (taskId !== "crasher" && crashes >= 2) return "succeed";
    hanging.add(taskId);
    return gate().answer;
  };
  await bide.client.trigger("shared", { runId: "r" });

  async function situation() {
    const { crasher, ...bystanders } = await bide.taskStates("shared", "r");
    if (crasher === "failed") return "over";
    // A kill takes every invocation, so the bystanders that run apart get to finish first.
    const isReady = crashes < 2 ? hanging.size === 3 : Object.values(bystanders).every((state) => state === "success");
    return isReady && hanging.has("crasher") ? "crash" : "wait";
  }
  for (;;) {
    await expect.poll(situation).not.toBe("wait");
    if ((await situation()) === "over") break;
    await bide.kill();
    crashes++;
    hanging = new Set();
    await bide.start();
  }

  expect(await bide.ended("shared", "r")).toMatchObject({ state: "failed" });
  expect((await bide.client.listTaskInstances("shared", "r")).items).toMatchObject([
    { taskId: "crasher", state: "failed", error: { message: expect.stringContaining("lost 5 times") } },
    { state: "success", tryNumber: 1 },
    { state: "success", tryNumber: 1 },
  ]);
});
