// What each release stored must still open. Never make a released version's fixture again to pass this test.
import { readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { Deployment, gate } from "./deployment.ts";

const FOLDER = new URL("../../fixtures/stored-state/", import.meta.url);

const files = readdirSync(FOLDER);
/** The first fixture has only the first six DAGs. */
const fullFiles = files.filter((file) => file !== "0.1.0.json");
const filesWithLines = fullFiles.filter((file) => file !== "format-1.json");
const FIRST_DAGS = ["pipeline", "flaky", "napping", "guarded", "pooled", "daily"];

async function open(file: string, answers: Deployment["answers"] = {}) {
  const { objects, database } = JSON.parse(readFileSync(new URL(file, FOLDER), "utf8"));
  const bide = await new Deployment("stored-state").start({ payees: ["ann", "bob", "cy", "dee"] });
  onTestFinished(() => bide.remove());
  Object.assign(bide.answers, answers);
  const db = await bide.worker.miniflare.getD1Database("BIDE_DB");
  await db.batch(database.map((statement: string) => db.prepare(statement)));
  expect((await bide.worker.fetch("/objects", { method: "PUT", body: JSON.stringify(objects) })).status).toBe(200);
  return bide;
}

test.each(files)("the state in %s can be read, and its runs go on to their end", async (file) => {
  const bide = await open(file);
  const { client } = bide;
  const report = async (runId: string) => (await client.getTaskInstance("pipeline", runId, "report")).output;

  expect(await report("finished")).toEqual({ region: "eu", double: [2, 4, 6], approval: "yes" });
  expect((await client.listLogs("pipeline", "finished", "list")).items).toMatchObject([{ message: "listing" }]);
  expect((await client.listReschedules("flaky", "rescheduled", "call")).items).toMatchObject([{ count: 1 }]);
  expect(await client.getCircuit("guarded", "call")).toMatchObject({ state: "open", failureCount: 1 });
  expect(await client.getDag("flaky")).toMatchObject({ paused: true });
  expect(await client.getRun("flaky", "queued")).toMatchObject({ state: "queued" });

  await client.sendEvent("pipeline", "waiting", "approval", "later");
  await client.resetCircuit("guarded", "call");
  await client.setPaused("flaky", false);
  await expect
    .poll(() =>
      bide.sql(`select state, count(*) as runs from runs where dag_id in ('${FIRST_DAGS.join("','")}') group by 1`),
    )
    .toEqual([
      { state: "failed", runs: 1 },
      { state: "success", runs: 14 },
    ]);

  expect(await report("waiting")).toEqual({ region: "eu", double: [2, 4, 6], approval: "later" });
  expect(
    bide.calls
      .filter(({ dagId }) => FIRST_DAGS.includes(dagId))
      .map((call) => `${call.dagId} ${call.runId} ${call.tryNumber}.${call.rescheduleCount}`)
      .toSorted(),
  ).toEqual([
    "daily scheduled__2026-01-02T00:00:00Z 1.0",
    "daily scheduled__2026-01-03T00:00:00Z 1.0",
    "flaky queued 1.0",
    "flaky rescheduled 1.1",
    "flaky retrying 2.0",
    "guarded parked 1.0",
    "pooled next 1.0",
    "pooled running 1.0",
  ]);
  await expect.poll(() => client.getPool("single")).toMatchObject({ used: 0, waiting: 0 });
});

test.each(fullFiles)("%s keeps its keys, event URLs, backfill, skips and unsent alerts", async (file) => {
  const bide = await open(file);
  const { client } = bide;
  const output = async (dagId: string, runId: string, taskId: string) =>
    (await client.getTaskInstance(dagId, runId, taskId)).output;

  expect(await bide.ended("payroll", "paying")).toMatchObject({ state: "success" });
  expect(await output("payroll", "paying", "pay")).toEqual([0, 1, 2].map((index) => `payroll/paying/pay/${index}`));

  const url = new URL((await output("review", "asked", "ask")) as string);
  expect((await fetch(bide.worker.url + url.pathname + url.search, { method: "POST", body: '"yes"' })).status).toBe(
    200,
  );
  await bide.ended("review", "asked");
  expect(await output("review", "asked", "publish")).toEqual({ verdict: "yes", copies: 2 });

  await expect
    .poll(async () => (await client.listBackfills("archive")).items)
    .toMatchObject([{ state: "finished", total: 4, succeeded: 4 }]);
  expect(await bide.ended("single", "next")).toMatchObject({ state: "success" });

  await client.resetCircuit("skipping", "call");
  expect(await client.replayCircuit("skipping", "call")).toMatchObject({ instances: 1 });
  expect(await bide.ended("skipping", "skipped")).toMatchObject({ state: "success" });

  await expect
    .poll(() => bide.calls.filter(({ dagId }) => dagId === "alerts").map(({ from, runId }) => `${from} ${runId}`))
    .toEqual(
      expect.arrayContaining(["run_failed guarded failed", "run_failed skipping failed", "circuit_opened guarded "]),
    );
});

test.each(filesWithLines)("in %s, the runs of a webhook's key and a pool's waiters go on in order", async (file) => {
  const first = gate();
  const bide = await open(file, { orders: ({ from }) => (from === "a1" ? first.answer : "succeed") });
  const namesOf = (key: string) =>
    bide.calls.filter(({ dagId, from }) => dagId === "orders" && from.startsWith(key)).map(({ from }) => from);
  const succeeded = async (dagId: string) =>
    (await bide.sql(`select run_id from runs where dag_id = '${dagId}' and state = 'success'`)).length;

  await bide.worker.fetch("/hooks/orders", { method: "POST", body: '{"name":"a5"}' });
  await bide.client.trigger("lined", { runId: "new" });
  await expect.poll(() => succeeded("orders")).toBe(4);
  await expect.poll(() => namesOf("a")).toEqual(["a1"]);
  first.open();
  await expect.poll(() => succeeded("orders")).toBe(9);
  expect(["a", "b", "c"].map((key) => namesOf(key).join(" "))).toEqual(["a1 a2 a3 a4 a5", "b1 b2", "c1 c2"]);

  await expect.poll(() => succeeded("lined")).toBe(5);
  const waiters = bide.callsOf({ dagId: "lined" }).filter(({ runId }) => runId !== "running");
  expect(waiters.map(({ runId }) => runId)).toEqual(["z", "y", "x", "new"]);
});

test("a repair of what format 1 stored keeps its keys, and ends its event URLs", async () => {
  const bide = await open("format-1.json");
  const { client } = bide;
  await client.clearRun("payroll", "paid", { taskIds: ["people"], downstream: true });
  await bide.ended("payroll", "paid");
  expect((await client.getTaskInstance("payroll", "paid", "pay")).output).toEqual([
    expect.stringMatching(/^payroll\/paid\/pay\/[\da-f]{32}$/),
    ...[0, 1, 2].map((index) => `payroll/paid/pay/${index}`),
  ]);

  const url = new URL((await client.getTaskInstance("review", "revised", "ask")).output as string);
  await client.clearRun("review", "revised", { taskIds: ["ask"] });
  expect((await fetch(bide.worker.url + url.pathname + url.search, { method: "POST", body: "1" })).status).toBe(410);

  await client.clearRun("review", "marked", { taskIds: ["publish"] });
  await bide.ended("review", "marked");
  expect((await client.getTaskInstance("review", "marked", "publish")).error?.name).toBe("MissingOutput");
});
