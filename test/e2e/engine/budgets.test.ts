// Cloudflare's limits that a local run does not enforce, counted under the largest work that Bide accepts.
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { limits } from "../../../src/contract/limits.ts";
import { Deployment, gate } from "./deployment.ts";

/** Of one invocation, call, statement, row or message. */
const ceilings = {
  // Of 10,000: the rest is left to the tasks' own code.
  subrequests: 2_000,
  depth: 16,
  rpcBytes: 32 * 1024 * 1024,
  storedRowBytes: 2_000_000,
  d1Calls: 1_000,
  d1Parameters: 100,
  d1StatementBytes: 100_000,
  d1ValueBytes: 2_000_000,
  queueBatchLength: 100,
  queueBatchBytes: 256_000,
  queueMessageBytes: 128_000,
};

async function peaksOf(bide: Deployment) {
  const peaks = (await (await bide.worker.fetch("/peaks")).json()) as Record<string, number>;
  // A count that is missing fails too: the meter would have lost sight of it.
  const over = Object.entries(ceilings).filter(([name, ceiling]) => !(peaks[name]! <= ceiling));
  expect(over.map(([name]) => `${name}: ${peaks[name]}`)).toEqual([]);
  expect(bide.logs.filter((line) => line.includes('"level":"error"'))).toEqual([]);
  return peaks;
}

describe("with a clock that stands still between I/O", () => {
  const bide = new Deployment("budgets");
  beforeAll(() => bide.start().then(() => () => bide.remove()));

  async function succeeded(dagId: string, tasks: number) {
    const query = `select count(*) as tasks from task_instances where dag_id = '${dagId}' and state = 'success'`;
    await expect.poll(() => bide.sql(query), { interval: 250, timeout: 50_000 }).toEqual([{ tasks }]);
    return peaksOf(bide);
  }

  test("the widest DAG is spread over invocations, though its tasks never move the clock", async () => {
    await bide.run("widest");
    expect((await succeeded("widest", limits.tasksPerDag)).tasks).toBeLessThanOrEqual(1_000);
  });

  test("200 tasks wait at once, and no invocation has more than six in flight", async () => {
    const { answer, open } = gate();
    bide.answers.waiting = () => answer;
    await bide.client.trigger("waiting");
    await expect.poll(() => bide.calls.length).toBe(200);
    open();
    expect((await succeeded("waiting", 200)).tasksInFlight).toBe(6);
  });

  test("mapped items that each log, reschedule, and pass a circuit and a pool", async () => {
    expect(await bide.run("guarded")).toMatchObject({ state: "success" });
    await succeeded("guarded", 602);
  });

  test("forty rounds between a DagObject and a TaskObject build up no depth", async () => {
    await bide.run("bouncing");
    expect((await succeeded("bouncing", 1)).depth).toBeLessThanOrEqual(5);
  });

  test("the most runs that one request can start, and the longest page of them", async () => {
    await bide.client.triggerBatch(
      "single",
      Array.from({ length: limits.runsPerRequest }, () => ({})),
    );
    await succeeded("single", limits.runsPerRequest);
    expect((await bide.client.listRuns({ dagId: "single", limit: limits.pageSize })).items).toHaveLength(1_000);
    await peaksOf(bide);
  });

  test("the largest params, outputs, inputs and logs", async () => {
    const params = { text: "€".padEnd(limits.valueBytes - 20, "x") };
    await bide.client.trigger("heavy", { runId: "r", params }, { wait: "50s" });
    expect(await bide.client.getTaskInstance("heavy", "r", "sink-0")).toMatchObject({ output: 7 });
    await succeeded("heavy", 15);
  });
});

test("1,000 DAGs that are due at once each run once", { timeout: 180_000 }, async () => {
  const tickMs = Math.floor(Date.now() / 60_000) * 60_000;
  const bide = await new Deployment("budgets").start({ tick: new Date(tickMs).toISOString() });
  onTestFinished(() => bide.remove());
  await bide.worker.fireCron(tickMs);
  const query = "select count(*) as runs, count(distinct dag_id) as dags from runs where state = 'success'";
  await expect.poll(() => bide.sql(query), { interval: 500, timeout: 170_000 }).toEqual([{ runs: 1_000, dags: 1_000 }]);
  expect((await bide.client.listDags({ limit: limits.pageSize })).items).toHaveLength(1_000);
  await peaksOf(bide);
});
