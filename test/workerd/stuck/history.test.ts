import { env } from "cloudflare:workers";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { createApp } from "../../../src/api/app.ts";
import { type Client, createClient } from "../../../src/client/index.ts";
import { resolveDefinitions } from "../../../src/define/scheduler/options.ts";
import type { Runtime } from "../../../src/engine/kernel/runtime.ts";
import { dagsToAsk } from "../../../src/operations/deployment/sample.ts";
import { cloudflareRuntime } from "../../../src/worker/runtime.ts";
import { TEST_TOKEN } from "../../support/bindings.ts";
import { faults, options } from "./worker.ts";

/** `waited` is how long the Worker's time limits ran, which unlike the time taken is the same on a slow machine. */
function connect(bindings: any = env) {
  const real = cloudflareRuntime(bindings);
  const waited = { ms: 0 };
  const setTimer: Runtime["setTimer"] = (delayMs, fire) =>
    real.setTimer(delayMs, () => {
      waited.ms += delayMs;
      fire();
    });
  const app = createApp(resolveDefinitions(options), () => ({ ...real, setTimer, log: () => {} }));
  const fetch = async (url: string, init: RequestInit) => app.request(url, init, bindings);
  return { client: createClient({ baseUrl: "https://bide.test", token: TEST_TOKEN, fetch }), waited };
}

const { client: api } = connect();
const runToEnd = (dagId: string) => api.trigger(dagId, { runId: "first" }, { wait: "50s" });
const EVER = { from: "2000-01-01", to: "3000-01-01" };

const reads: Record<string, (client: Client, dagId: string) => Promise<{ stale?: true }>> = {
  DAG: (client, dagId) => client.getDag(dagId),
  runs: (client, dagId) => client.listRuns({ dagId }),
  grid: (client, dagId) => client.getGrid(dagId),
  audit: (client, dagId) => client.listAudit({ dagId }),
  "skipped ticks": (client, dagId) => client.listSkippedTicks(dagId),
  timeline: (client, dagId) => client.getRunTimeline(dagId, "first"),
  tries: (client, dagId) => client.listTries(dagId, "first", "call"),
  reschedules: (client, dagId) => client.listReschedules(dagId, "first", "call"),
  logs: (client, dagId) => client.listLogs(dagId, "first", "call"),
  circuits: (client, dagId) => client.listCircuits({ dagId }),
  "circuit history": (client, dagId) => client.listCircuitHistory(dagId, "call"),
};

const historyCheck = async () => (await api.diagnostics()).checks.find(({ name }) => name === "history");

async function lagOf(dagId: string) {
  const line = (await api.metrics()).split("\n").find((each) => each.includes(`lag_seconds{dag="${dagId}"}`));
  return Number(line?.split(" ")[1]);
}

beforeAll(async () => {
  await runToEnd("sound");
  await vi.waitUntil(async () => !(await api.listRuns({ dagId: "sound" })).stale, 30_000);
});

test("once D1 takes writes again, the list is whole and unmarked, and the lag is gone", async () => {
  faults.writes = "fail";
  await runToEnd("mended");
  expect(await api.listRuns({ dagId: "mended" })).toEqual({ items: [], nextCursor: null, stale: true });
  faults.writes = undefined;
  await expect
    .poll(() => api.listRuns({ dagId: "mended" }))
    .toEqual({ items: [expect.objectContaining({ state: "success" })], nextCursor: null });
  await expect.poll(() => lagOf("mended")).toBe(0);
  expect(await historyCheck()).toMatchObject({ status: "ok" });
});

describe.each(["fail", "hang"] as const)("while writes to D1 %s", (dagId) => {
  beforeAll(async () => {
    faults.writes = dagId;
    await runToEnd(dagId);
    await api.openCircuit(dagId, "call");
  });
  afterAll(() => void (faults.writes = undefined));

  test.concurrent.for(Object.entries(reads))("%s: stale, with under 2 s of waiting", async ([, read], { expect }) => {
    const { client, waited } = connect();
    expect((await read(client, dagId)).stale).toBe(true);
    expect(waited.ms).toBeLessThan(2_000);
  });

  test("a log does not claim to be whole, and a DAG with nothing to write is fresh", async () => {
    expect(await api.listLogs(dagId, "first", "call")).toMatchObject({ items: [], finished: false });
    expect(await api.listRuns({ dagId: "sound" })).not.toHaveProperty("stale");
  });

  test("a bulk clear is refused and clears nothing, and a change to a circuit still answers", async () => {
    const refusal = { status: 409, message: expect.stringContaining("is behind") };
    await expect(api.clearRuns(dagId, EVER)).rejects.toMatchObject(refusal);
    expect(await api.getTaskInstance(dagId, "first", "call")).toMatchObject({ state: "success", tryNumber: 1 });
    expect((await api.resetCircuit(dagId, "call")).state).toBe("closed");
  });

  test("doctor and the metrics notice, though D1 has never heard of the DAG", async () => {
    expect(await (env as any).BIDE_DB.prepare("select 1 from dags where dag_id = ?").bind(dagId).first()).toBeNull();
    expect(await historyCheck()).toMatchObject({ status: "failed", detail: expect.stringContaining(`${dagId} (`) });
    const earlier = await lagOf(dagId);
    await expect.poll(() => lagOf(dagId)).toBeGreaterThan(earlier);
    expect(await lagOf("sound")).toBe(0);
  });

  test("if reads hang too, a list is a 503, with under 2 s of waiting", async () => {
    const statement = { bind: () => statement };
    const { client, waited } = connect({
      ...env,
      BIDE_DB: { prepare: () => statement, batch: () => new Promise(() => {}) },
    });
    await expect(client.listRuns({ dagId })).rejects.toMatchObject({ status: 503 });
    expect(waited.ms).toBeLessThan(2_000);
  });
});

test("of more DAGs than can be asked, the busy ones are, and as many others as fit", () => {
  const all = Array.from({ length: 1_000 }, (_, at) => `dag-${at}`);
  const asked = dagsToAsk(all, ["dag-7", "dag-900"], 50);
  expect(asked).toEqual(expect.arrayContaining(["dag-7", "dag-900"]));
  expect(new Set(asked).size).toBe(50);
  expect(dagsToAsk(all.slice(0, 50), all.slice(0, 40), 50).sort()).toEqual(all.slice(0, 50).sort());
});
