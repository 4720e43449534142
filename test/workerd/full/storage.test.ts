import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { createClient } from "../../../src/client/index.ts";
import { TEST_TOKEN } from "../../support/bindings.ts";
import scheduler, { alerts } from "./worker.ts";

const api = createClient({
  baseUrl: "https://bide.test",
  token: TEST_TOKEN,
  fetch: async (url, init) => scheduler.fetch(new Request(url, init), env, createExecutionContext()),
});

const storageCheck = async () => (await api.diagnostics()).checks.find(({ name }) => name === "storage");
const store = (runId: string) => api.trigger("flow", { runId, params: { text: "x".repeat(1e6) } }, { wait: "50s" });

test("an object that fills says so, refuses new runs, and takes them again once runs are deleted", async () => {
  expect(await storageCheck()).toMatchObject({ status: "ok" });
  for (const runId of ["a", "b", "c", "d"]) await store(runId);
  await expect.poll(storageCheck).toMatchObject({ status: "warning", detail: expect.stringContaining("flow (8") });

  expect(await store("e")).toMatchObject({ state: "success" });
  await expect.poll(storageCheck).toMatchObject({ status: "failed", mend: expect.stringContaining("retention") });
  await expect(api.trigger("flow")).rejects.toMatchObject({ status: 507, message: expect.stringContaining("10 GB") });
  const metrics = await api.metrics();
  expect(metrics).toContain('bide_dag_storage_full{dag="flow"} 1');
  expect(metrics).toMatch(/^bide_dag_storage_bytes\{dag="flow"\} 10\d{9}$/m);
  await expect.poll(() => alerts.map(({ kind }) => kind)).toEqual(["storage_filling", "storage_full"]);

  for (const runId of ["a", "b"]) await api.deleteRun("flow", runId);
  expect(await api.trigger("flow", {}, { wait: "50s" })).toMatchObject({ state: "success" });
  expect(await storageCheck()).toMatchObject({ status: "ok" });
});
