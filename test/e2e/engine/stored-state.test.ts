// What each release stored must still open. Never make a released version's fixture again to pass this test.
import { readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { Deployment } from "./deployment.ts";

const FOLDER = new URL("../../fixtures/stored-state/", import.meta.url);

async function open(file: string) {
  const { objects, database } = JSON.parse(readFileSync(new URL(file, FOLDER), "utf8"));
  const bide = await new Deployment("stored-state").start();
  onTestFinished(() => bide.remove());
  const db = await bide.worker.miniflare.getD1Database("BIDE_DB");
  await db.batch(database.map((statement: string) => db.prepare(statement)));
  expect((await bide.worker.fetch("/objects", { method: "PUT", body: JSON.stringify(objects) })).status).toBe(200);
  return bide;
}

test.each(readdirSync(FOLDER))("the state in %s can be read, and its runs go on to their end", async (file) => {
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
    .poll(() => bide.sql("select state, count(*) as runs from runs group by 1"))
    .toEqual([
      { state: "failed", runs: 1 },
      { state: "success", runs: 14 },
    ]);

  expect(await report("waiting")).toEqual({ region: "eu", double: [2, 4, 6], approval: "later" });
  expect(
    bide.calls.map((call) => `${call.dagId} ${call.runId} ${call.tryNumber}.${call.rescheduleCount}`).toSorted(),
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
