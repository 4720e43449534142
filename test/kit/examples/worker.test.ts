import { createTestKit } from "bide/testing";
import { expect, test } from "vitest";
import { dags, pools } from "../../../examples/dags/index.ts";
import { fakeServices, serviceUrls } from "./fake-services.ts";

test("with no variables set, two days of every example call no one and fail nothing", async () => {
  const services = fakeServices();
  const kit = createTestKit({ dags, pools });
  await kit.trigger("documents");
  await kit.trigger("orders", { params: { orderId: "A-1", cents: 1_000 } });
  await kit.advance("2d");

  for (const dagId of [
    "billing",
    "tenant-sync",
    "orders",
    "documents",
    "search-index",
    "contacts",
    "backup",
    "month-end",
  ]) {
    expect(new Set((await kit.runs(dagId)).map((run) => run.state))).toEqual(new Set(["success"]));
  }
  expect(services.calls).toEqual([]);
});

test("the demo is rescheduled in each run, and its third meets an open circuit", async () => {
  const kit = createTestKit({ dags, pools });
  for (const state of ["failed", "failed", "degraded"]) {
    const run = await kit.trigger("demo");
    expect((await run.finish()).state).toBe(state);
    expect(await run.task("report")).toMatchObject({ state: "success", tryNumber: 1, rescheduleCount: 2 });
  }
});

test("billing waits out a busy warehouse on its first try", async () => {
  const invoices = [{ id: "i-1", cents: 5 }];
  const answers = [invoices, new Response("", { status: 503 }), new Response("", { status: 503 })];
  const services = fakeServices({ "/invoices": () => answers.pop() });
  const kit = createTestKit({ dags, pools, env: serviceUrls });
  const run = await kit.trigger("billing");

  expect((await run.finish()).endedAt).toBe("2027-01-01T00:20:00.000Z");
  expect(await run.task("extract")).toMatchObject({ tryNumber: 1, rescheduleCount: 2 });
  expect(services.posted("/invoices")).toEqual([invoices]);
});
