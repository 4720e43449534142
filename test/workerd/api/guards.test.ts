import { beforeEach, expect, test } from "vitest";
import { outages, SECRETS } from "./dags.ts";
import { allPages, api, refusal, runToEnd, taskStates, WAIT } from "./support.ts";

beforeEach(() => outages.clear());

const label = ({ dagId, key, state }: any) => [dagId, key, state].filter(Boolean).join(" ");

test("circuits that were never touched list as closed", async () => {
  expect((await api.listCircuits()).items.map(label)).toEqual(["left partner closed", "guarded closed"]);
  expect((await api.listCircuits({ state: ["open"] })).items).toEqual([]);
  expect(await refusal(api.getCircuit("greet", "compose"))).toMatch(/^404 .*has no circuit/);
  expect(await refusal(api.getCircuit("guarded", "cal"))).toMatch(/^404 .*mean "call"/);
});

test("an open circuit shows at once, is reset, and replays what it skipped once", async () => {
  outages.add("guarded");
  await runToEnd("guarded");
  expect(await api.getCircuit("guarded", "call")).toMatchObject({ state: "closed", failureCount: 1 });
  await runToEnd("guarded");
  expect((await api.listCircuits({ dagId: "guarded" })).items.map(label)).toEqual(["guarded open"]);
  expect((await api.overview()).openCircuits.map(label)).toEqual(["guarded open"]);
  expect(await api.metrics()).toContain("\nbide_open_circuits 1\n");
  expect((await runToEnd("guarded", "skipped")).state).toBe("degraded");
  expect(await refusal(api.replayCircuit("guarded", "call"))).toMatch(/^409 The circuit is open/);
  expect((await api.replayCircuit("guarded", "call", { dryRun: true })).instances).toBe(1);

  outages.clear();
  expect(await api.resetCircuit("guarded", "call")).toMatchObject({ state: "closed", failureCount: 0 });
  expect((await api.listCircuits({ state: ["open", "half_open"] })).items).toEqual([]);
  expect(await api.replayCircuit("guarded", "call")).toEqual({
    dagIds: ["guarded"],
    runs: [{ dagId: "guarded", runId: "skipped" }],
    instances: 1,
    more: false,
  });
  expect((await api.getRun("guarded", "skipped", WAIT)).state).toBe("success");
  expect((await api.replayCircuit("guarded", "call")).instances).toBe(0);
  expect((await api.listCircuitHistory("guarded", "call")).items).toMatchObject([
    { event: "reset", actor: "operator" },
    { event: "opened", actor: null },
  ]);
});

test("a circuit is opened by hand for a window", async () => {
  const opened = await api.openCircuit("guarded", "call", {
    reason: `rotating ${SECRETS.STRIPE_SECRET}`,
    until: "2999-01-01",
  });
  expect(opened).toMatchObject({
    state: "open",
    openedReason: expect.stringContaining("rotating ***"),
    resetAfter: "2999-01-01T00:00:00.000Z",
  });
  expect(await taskStates("guarded", (await runToEnd("guarded")).runId)).toEqual({ call: "skipped" });
  await api.openCircuit("guarded", "call", { duration: "1ms" });
  await expect.poll(async () => (await api.getCircuit("guarded", "call")).state).toBe("half_open");
  expect(await refusal(api.openCircuit("guarded", "call", { until: "2001-01-01" }))).toMatch(/^400 .*already passed/);
  expect(await refusal(api.openCircuit("guarded", "call", { until: "2999-01-01", duration: "1h" }))).toMatch(
    /not both/,
  );
  await api.resetCircuit("guarded", "call");
});

test("a shared circuit is one circuit through either DAG, and replays both", async () => {
  outages.add("partner");
  await runToEnd("left");
  expect(label(await api.getCircuit("right", "call"))).toBe("right partner open");
  await Promise.all([runToEnd("left", "a"), runToEnd("right", "b")]);
  outages.clear();
  await api.resetCircuit("right", "call", { key: "partner" });
  expect((await api.replayCircuit("left", "call")).runs).toEqual([
    { dagId: "left", runId: "a" },
    { dagId: "right", runId: "b" },
  ]);
});

test("a split circuit needs ?key=, and lists among the others page by page", async () => {
  for (const tenant of ["acme/eu", "zeta"]) {
    outages.add(tenant);
    await runToEnd("tenants", undefined, { tenant });
  }
  expect(await refusal(api.getCircuit("tenants", "sync"))).toMatch(/^400 .*\?key=/);
  expect(await refusal(api.resetCircuit("guarded", "call", { key: "zeta" }))).toMatch(/^400 .*single circuit/);
  expect(label(await api.getCircuit("tenants", "sync", { key: "acme/eu" }))).toBe("tenants acme/eu open");
  await api.resetCircuit("tenants", "sync", { key: "zeta" });
  await expect
    .poll(async () => (await allPages((cursor) => api.listCircuits({ limit: 1, cursor }))).map(label))
    .toEqual(["left partner closed", "guarded closed", "tenants acme/eu open", "tenants zeta closed"]);
});

test("a pool is listed, shut by a resize, and given its size back", async () => {
  expect(await allPages((cursor) => api.listPools({ limit: 1, cursor }))).toMatchObject([
    { name: "mail", rateLimit: { limit: 10, per: "1m" } },
    { name: "warehouse", slots: 2, used: 0 },
  ]);
  expect(await api.resizePool("warehouse", 0)).toMatchObject({ slots: 0, definedSlots: 2 });
  const { runId } = await api.trigger("pooled");
  await expect.poll(() => api.getPool("warehouse")).toMatchObject({ waiting: 1, waiters: [{ runId }] });
  expect((await api.resizePool("warehouse", null)).slots).toBe(2);
  expect((await api.getRun("pooled", runId, WAIT)).state).toBe("success");
  expect(await api.getPool("warehouse")).toMatchObject({ used: 0, waiting: 0 });
  expect(await refusal(api.getPool("warehose"))).toMatch(/^404 .*mean "warehouse"/);
});
