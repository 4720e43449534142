import { expect, onTestFinished, test } from "vitest";
import { bideBindings } from "../../support/bindings.ts";
import { MAIN_WORKER } from "../../support/server.ts";
import { Deployment } from "./deployment.ts";

const { BIDE_DAG, BIDE_TASK, BIDE_RUNNER } = bideBindings.durableObjects;

/** A queue that nobody consumes leaves its work to runners. */
async function deploy({ consumes, runners, maxRunners }: { consumes: string[]; runners: string; maxRunners?: number }) {
  const bide = new Deployment("split-scheduler");
  onTestFinished(() => bide.remove());
  const durableObjects = {
    BIDE_DAG: { ...BIDE_DAG, scriptName: MAIN_WORKER },
    BIDE_TASK: { ...BIDE_TASK, scriptName: MAIN_WORKER },
    // Miniflare's way to declare the class.
    BIDE_RUNNER,
  };
  const miniflare = { bindings: { SETTINGS: { worker: "tasks" } }, durableObjects };
  return bide.start(
    { worker: "scheduler", maxRunners },
    {
      queues: { OTHER_QUEUE: "other" },
      miniflare: {
        queueConsumers: {},
        durableObjects: { ...bideBindings.durableObjects, [runners]: { ...BIDE_RUNNER, scriptName: "tasks" } },
      },
      workers: [{ name: "tasks", main: "test/e2e/engine/workers/split-tasks.ts", consumes, miniflare }],
    },
  );
}

test.each([
  { ranOn: "queue", consumes: ["bide"], maxRunners: 0 },
  { ranOn: "runner", consumes: [] },
])("a task Worker runs all user code on a $ranOn, with no word of the pools", async ({ ranOn, ...options }) => {
  const bide = await deploy({ ...options, runners: "BIDE_RUNNER" });
  expect(await bide.run("failing", "r")).toMatchObject({ state: "failed" });
  expect(await bide.client.getTaskInstance("failing", "r", "pooled")).toMatchObject({ output: "tasks", ranOn });
  await expect
    .poll(() => bide.logs.filter((line) => / in (tasks|scheduler)$/.test(line)).toSorted())
    .toEqual(["onFailure in tasks", "run_failed in tasks", "when in tasks"]);
});

test("a routed queue has its task Worker's runners, and Bide's own queue keeps the scheduler's", async () => {
  const bide = await deploy({ consumes: [], runners: "OTHER_QUEUE_RUNNER" });
  await Promise.all([bide.run("routed", "r"), bide.run("failing", "r")]);
  const { getTaskInstance } = bide.client;
  expect(await getTaskInstance("routed", "r", "there")).toMatchObject({ output: "tasks", ranOn: "OTHER_QUEUE_RUNNER" });
  expect(await getTaskInstance("failing", "r", "pooled")).toMatchObject({ output: "scheduler", ranOn: "runner" });
});

test.each([
  { where: "a routed queue", dagId: "routed-steps", ranOn: "OTHER_QUEUE", worker: "tasks", consumes: ["other"] },
  {
    where: "its runners",
    dagId: "routed-steps",
    ranOn: "OTHER_QUEUE_RUNNER",
    worker: "tasks",
    runners: "OTHER_QUEUE_RUNNER",
  },
  { where: "the scheduler's runners", dagId: "steps", ranOn: "runner", worker: "scheduler" },
])("steps work on $where, and call a DAG that only the scheduler has", async ({ dagId, ranOn, worker, ...options }) => {
  const bide = await deploy({ consumes: [], runners: "UNUSED_RUNNER", ...options });
  const instance = () => bide.client.getTaskInstance(dagId, "r", "steps");
  await bide.client.trigger(dagId, { runId: "r" });
  await expect.poll(instance).toMatchObject({ waitingOn: { step: "number" } });
  await bide.client.sendEvent(dagId, "r", "steps", 4);
  await bide.ended(dagId, "r");
  expect(await instance()).toMatchObject({
    error: null,
    output: [worker, ["scheduler", 8], worker],
    ranOn,
    tryNumber: 1,
  });
  expect((await bide.client.getState(dagId, "runs")).value).toBe(1);
  await expect.poll(() => bide.logs.filter((line) => line.startsWith("step in"))).toEqual([`step in ${worker}`]);
});
