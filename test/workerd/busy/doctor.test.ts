import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { createClient } from "../../../src/client/index.ts";
import { TEST_TOKEN } from "../../support/bindings.ts";
import scheduler, { task } from "./worker.ts";

const api = createClient({
  baseUrl: "https://bide.test",
  token: TEST_TOKEN,
  fetch: async (url, init) => scheduler.fetch(new Request(url, init), env, createExecutionContext()),
});

const queueCheck = async () => (await api.diagnostics()).checks.find(({ name }) => name === "queue");

test("a queue whose only consumer runs a slow task is busy, not broken", async () => {
  const { runId } = await api.trigger("slow");
  await expect.poll(() => task.started).toBe(true);
  expect(await queueCheck()).toMatchObject({ status: "ok", detail: expect.stringContaining("slow tasks of: slow") });

  task.mayEnd = true;
  await api.getRun("slow", runId, { wait: "50s" });
  await expect.poll(queueCheck).toMatchObject({ status: "ok", detail: expect.stringContaining("went through") });
});
