import { createExecutionContext } from "cloudflare:test";
import { env as workerEnv, exports } from "cloudflare:workers";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { createClient } from "../../../src/client/index.ts";
import type { RunClient } from "../../../src/index.ts";
import { createTestKit } from "../../../src/testing/index.ts";
import { TEST_TOKEN } from "../../support/bindings.ts";
import scheduler, { options, orders } from "./worker.ts";

const [VIEWER, TRIGGER] = ["viewer-token-0123456789abcdef", "trigger-token-0123456789abcdef"];
const env: any = { ...workerEnv, BIDE_VIEWER_TOKEN: VIEWER, BIDE_TRIGGER_TOKEN_CI: TRIGGER };
const clientWith = (token: string, bindings = env) =>
  createClient({
    baseUrl: "https://bide.test",
    token,
    fetch: async (url, init) => scheduler.fetch(new Request(url, init) as any, bindings, createExecutionContext()),
  });
const api = clientWith(TEST_TOKEN);
const rpc: RunClient = (exports as any).BideEntrypoint;

describe("a DAG with keys", () => {
  const runAt = new Date("2099-01-01T00:00:00Z");
  const runs = [
    { runId: "a1", params: { tenant: "Acme" }, labels: { plan: "gold, eu:yes", seats: 7 } },
    { runId: "a2", params: { tenant: "Acme" } },
    { runId: "manual__B1", params: { tenant: "Acme" }, labels: { seats: 7 } },
    { runId: "later", params: { tenant: "Bolt" }, labels: { seats: 7 }, runAt },
  ];
  const kit = createTestKit(options);
  const idsOf = (found: { runId: string }[]) => found.map(({ runId }) => runId).toSorted();

  beforeAll(async () => {
    await rpc.triggerBatch("sync", runs);
    for (const run of runs) await kit.trigger("sync", run);
    await vi.waitUntil(async () => !(await api.getDag("sync")).stale, { timeout: 50_000 });
  });

  test("shows a run's key, priority, labels and start time", async () => {
    const shown = { key: "Bolt", priority: 3, labels: { tenant: "Bolt", seats: "7" }, runAt: runAt.toISOString() };
    expect(await rpc.getRun("sync", "later")).toMatchObject(shown);
    expect((await api.listRuns({ key: "Bolt" })).items).toMatchObject([shown]);
    expect(await kit.runs("sync", { key: "Bolt" })).toMatchObject([shown]);
  });

  test.each([
    [{ label: "tenant:Acme" }, ["a1", "a2", "manual__B1"]],
    [{ label: ["tenant:Acme", "seats:7"] }, ["a1", "manual__B1"]],
    [{ label: "plan:gold, eu:yes" }, ["a1"]],
    [{ label: "tenant:acme" }, []],
    [{ key: "Acme", search: "b" }, ["manual__B1"]],
    [{ key: "Ac" }, []],
    [{ search: " b " }, ["later", "manual__B1"]],
    [{ search: "MANUAL__b" }, ["manual__B1"]],
    [{ search: "ater" }, []],
  ])("finds the same for %j over HTTP and in the kit", async (filter, runIds) => {
    expect(idsOf((await api.listRuns(filter)).items)).toEqual(runIds);
    expect(idsOf((await api.listRuns({ ...filter, dagId: "sync" })).items)).toEqual(runIds);
    expect(idsOf(await kit.runs("sync", filter))).toEqual(runIds);
  });

  test("refuses a label with no name, and too many", async () => {
    const message = 'The label "Acme" must be a name, a colon and a value';
    await expect(api.listRuns({ label: ["seats:7", "Acme"] })).rejects.toThrow(message);
    await expect(kit.runs("sync", { label: "Acme" })).rejects.toThrow(message);
    const label = Array.from({ length: 17 }, (_, at) => `n${at}:x`);
    await expect(api.listRuns({ label })).rejects.toThrow("The filter has 17 labels");
  });

  test("lists its queues by key", async () => {
    expect((await clientWith(VIEWER).listKeys("sync")).items).toEqual([
      { key: "Acme", queued: 2, running: 1, longestWaitMs: expect.any(Number) },
      { key: "Bolt", queued: 1, running: 0, longestWaitMs: 0 },
    ]);
    await expect(api.listKeys("synk")).rejects.toThrow('Did you mean "sync"?');
  });
});

test("the run client sends an event to the step of one item", async () => {
  const { runId } = await rpc.trigger("approval");
  const waiting = async () =>
    (await api.listTaskInstances("approval", runId, { taskId: "ask" })).items.filter(
      ({ state }) => state === "waiting",
    );
  await expect.poll(waiting).toHaveLength(2);
  for (const mapIndex of [1, 0])
    await rpc.sendEvent("approval", runId, "ask", `to ${mapIndex}`, { step: "verdict", mapIndex });
  await rpc.getRun("approval", runId, { wait: "50s" });
  expect((await rpc.getTaskInstance("approval", runId, "ask", { mapIndex: 1 })).output).toBe("to 1");
});

describe("an update of an asset from outside", () => {
  test("starts each DAG that is scheduled on it, and is audited", async () => {
    expect(await clientWith(TRIGGER).updateAsset("orders", { id: "load-1" })).toEqual({ dagIds: ["report", "export"] });
    await rpc.updateAsset(orders, { id: "load-1" });
    for (const dagId of ["report", "export"]) {
      const ended = async () => (await api.listRuns({ dagId, state: ["success"] })).items;
      await expect.poll(ended).toMatchObject([{ trigger: "asset" }]);
      const { output } = await api.getTaskInstance(dagId, (await ended())[0]!.runId, "read");
      expect(output).toEqual([{ asset: "orders", count: 1, at: expect.any(String), dagId: "", runId: "" }]);
    }
    expect((await api.listAudit({ search: "load-1" })).items).toContainEqual(
      expect.objectContaining({
        actor: expect.stringContaining("ci"),
        action: "asset.update",
        detail: 'orders, with the id "load-1"',
      }),
    );
  });

  test("arrives while D1 is down", async () => {
    const down = () => {
      throw new Error("D1 is down");
    };
    const cutOff = clientWith(TRIGGER, { ...env, BIDE_DB: { prepare: down, batch: down } });
    const countRuns = async () => (await api.listRuns({ dagId: "report" })).items.length;
    const before = await countRuns();
    await cutOff.updateAsset("orders");
    await expect.poll(countRuns).toBe(before + 1);
  });

  test("is refused to a viewer, and for an asset that the code does not name", async () => {
    await expect(clientWith(VIEWER).updateAsset("orders")).rejects.toMatchObject({ status: 403 });
    await expect(api.updateAsset("order")).rejects.toThrow('There is no asset "order". Did you mean "orders"?');
    expect(await api.updateAsset("unread")).toEqual({ dagIds: [] });
  });

  test("counts once for each id, also after its run, and each time with none", async () => {
    const kit = createTestKit(options);
    for (const id of ["a", "a", "b", undefined, undefined]) await kit.updateAsset(orders, { id });
    await kit.advance("1m");
    await kit.updateAsset("orders", { id: "a" });
    await kit.advance("1m");
    const runs = await kit.runs("report");
    expect(runs).toHaveLength(1);
    expect((await kit.run("report", runs[0]!.runId).task("read")).output).toMatchObject([{ count: 4 }]);
  });
});
