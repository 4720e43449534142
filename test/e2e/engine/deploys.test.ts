import { expect, onTestFinished, test } from "vitest";
import { Deployment, gate } from "./deployment.ts";
import type { Settings } from "./workers/deploys.ts";

function deployment() {
  const bide = new Deployment("deploys");
  onTestFinished(() => bide.remove());
  const runs = () =>
    bide.sql<{ run_id: string; logical_date: string; state: string }>("select * from runs order by logical_date");
  return { bide, runs, deploy: (settings: Settings) => bide.start(settings) };
}

const iso = (ms: number) => new Date(ms).toISOString();

test("a redeploy while ticks are being started, and a tick that arrives twice, leave one run a tick", async () => {
  const { bide, runs, deploy } = deployment();
  // Thirty ticks are overdue, more than start at once, and the last few are still to come.
  const firstMs = Math.floor(Date.now() / 1_000 - 30) * 1_000;
  const ticks = Array.from({ length: 35 }, (_, at) => iso(firstMs + at * 1_000));
  const settings: Settings = {
    tasks: ["a"],
    schedule: { schedule: { every: "1s" }, startDate: ticks[0], endDate: ticks.at(-1), catchup: true },
  };
  const tickTwice = (atMs = Date.now()) => Promise.all([bide.worker.fireCron(atMs), bide.worker.fireCron(atMs)]);

  bide.answers.chain = () => gate().answer;
  await deploy(settings);
  await tickTwice();
  await expect.poll(() => bide.calls.length).toBeGreaterThan(0);
  await bide.kill();
  delete bide.answers.chain;
  await deploy(settings);
  await tickTwice();

  await expect.poll(runs).toMatchObject(ticks.map((tick) => ({ logical_date: tick, state: "success" })));
  await tickTwice(firstMs);
  expect((await bide.client.listRuns({ dagId: "chain", limit: 100 })).items).toHaveLength(ticks.length);
  expect(new Set(bide.calls.map((call) => call.runId))).toEqual(new Set((await runs()).map((run) => run.run_id)));
});

test("a run keeps its graph across a deploy, which costs no try and no circuit count", async () => {
  const { bide, deploy } = deployment();
  bide.answers.chain = () => gate().answer;
  await deploy({ tasks: ["a", "b", "c"] });
  await bide.client.trigger("chain", { runId: "r" });
  await expect.poll(() => bide.calls).toHaveLength(1);
  await bide.kill();
  delete bide.answers.chain;
  await deploy({ tasks: ["a", "b"] });

  expect(await bide.ended("chain", "r")).toMatchObject({ state: "failed" });
  expect((await bide.client.listTaskInstances("chain", "r")).items).toMatchObject([
    { taskId: "a", state: "success", tryNumber: 1 },
    { taskId: "b", state: "success", tryNumber: 1 },
    { taskId: "c", state: "failed", error: { message: expect.stringMatching(/no longer|removed|not defined/) } },
  ]);
  expect(bide.callsOf({ taskId: "a", tryNumber: 1 }).length).toBeGreaterThan(1);
  expect(await bide.client.getCircuit("chain", "a")).toMatchObject({ state: "closed", failureCount: 0 });
  await bide.run("chain", "new");
  expect(await bide.taskStates("chain", "new")).toEqual({ a: "success", b: "success" });
});

test("pruning the history of a DAG with catchup makes nothing run again", async () => {
  const { bide, runs, deploy } = deployment();
  const settings: Settings = {
    tasks: ["a"],
    retention: "1s",
    schedule: { schedule: "@daily", startDate: "2026-01-01", endDate: "2026-01-03", catchup: true },
  };
  await deploy(settings);
  await bide.worker.fireCron();
  await expect.poll(() => bide.calls).toHaveLength(3);
  await expect.poll(async () => (await bide.client.listRuns({ dagId: "chain" })).items).toEqual([]);
  await expect(bide.client.getRun("chain", bide.calls[0]!.runId)).rejects.toMatchObject({ status: 404 });
  expect([...(await runs()), ...(await bide.sql("select * from task_instances"))]).toEqual([]);

  await bide.kill();
  await deploy(settings);
  for (let minute = 0; minute < 10; minute++) await bide.worker.fireCron(Date.now() - minute * 60_000);
  // Any tick started again would be ahead of this run.
  await bide.run("chain", "later");
  expect(bide.calls.slice(3)).toMatchObject([{ runId: "later" }]);
});
