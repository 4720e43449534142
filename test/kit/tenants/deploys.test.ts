// Deploys that change the options of keys while runs are queued, held or parked.
import { expect, test } from "vitest";
import { kit, runOf, runStates } from "../features/support.ts";
import { startTenants, triggerAll } from "./support.ts";

const AT_ONE_MINUTE = "2027-01-01T00:01:00Z";

test("a higher cap lets a key's queued runs start at once", async () => {
  const { define } = startTenants({ maxActiveRunsPerKey: 1 });
  await triggerAll("a0 a1 a2 a3");
  await kit.deploy({ dags: [define({ maxActiveRunsPerKey: 3 })] });
  await kit.advance("1s");
  expect(await runStates()).toBe("running running running queued");
});

test("a lower cap holds for runs that were already queued", async () => {
  const { define, times } = startTenants({ maxActiveRunsPerKey: 3 });
  await kit.pause("flow");
  await triggerAll("a0 a1 a2");
  await kit.deploy({ dags: [define({ maxActiveRunsPerKey: 1 })] });
  await kit.unpause("flow");
  await kit.advance("1m");
  expect(times).toEqual({ a0: "0s", a1: "10s", a2: "20s" });
});

test("runs that were held before a deploy added key and debounce do not replace another tenant's", async () => {
  const { define, times } = startTenants({ key: undefined });
  for (const tenant of ["a", "b"])
    await kit.trigger("flow", { runId: tenant, params: { tenant }, runAt: AT_ONE_MINUTE });
  await kit.deploy({ dags: [define({ debounce: "10s" })] });
  await kit.advance("5m");
  expect(times).toEqual({ a: "1m10s", b: "1m10s" });
});

test("a run that a removed debounce still holds does not cancel a later one", async () => {
  const { define } = startTenants({ debounce: "5s", overlap: "cancel" });
  await triggerAll("a0");
  await kit.deploy({ dags: [define({ overlap: "cancel" })] });
  await triggerAll("a1");
  await kit.advance("1m");
  expect(await runStates()).toBe("cancelled success");
});

test("dependsOnPast that is added puts every queued run of a key in order of date", async () => {
  const { define, starts } = startTenants({ overlap: "queue" });
  await kit.pause("flow");
  await triggerAll("a0");
  await triggerAll("a1 a2", { priority: -1 });
  await triggerAll("a3");
  await kit.deploy({ dags: [define({ overlap: "queue" }, { dependsOnPast: true })] });
  await kit.unpause("flow");
  await kit.advance("5m");
  expect(starts.join(" ")).toBe("a0 a1 a2 a3");
});

test("after dependsOnPast is removed, new runs do not overtake those that are queued", async () => {
  const { define, starts } = startTenants({ overlap: "queue" }, { dependsOnPast: true });
  await kit.pause("flow");
  await triggerAll("a0 a1 a2");
  await kit.deploy({ dags: [define({ overlap: "queue" }, {})] });
  await triggerAll("a3");
  await kit.unpause("flow");
  await kit.advance("5m");
  expect(starts.join(" ")).toBe("a0 a1 a2 a3");
});

const pools = { crm: { slots: 1 } };
const keyed = { name: "crm", key: ({ params }: { params: { tenant: string } }) => params.tenant };

test.each([
  ["adds", "crm", keyed],
  ["removes", keyed, "crm"],
] as const)("tasks that are parked when a deploy %s their pool's key go on", async (_what, before, after) => {
  const { define } = startTenants({}, { pool: before }, { pools });
  await triggerAll("a0 a1 b0 b1");
  await kit.deploy({ dags: [define({}, { pool: after })], pools });
  await kit.advance("10m");
  expect(await runStates()).toBe("success success success success");
  expect(await kit.pool("crm").get()).toMatchObject({ used: 0, waiting: 0, keys: [] });
});

test("an object restarts while a run of negative priority waits for concurrency", async () => {
  const { define } = startTenants({}, { concurrency: 1 });
  await triggerAll("a0 b0", { priority: -1 });
  await kit.deploy({ dags: [define()] });
  expect(await runOf("b0").finish()).toMatchObject({ state: "success" });
});
