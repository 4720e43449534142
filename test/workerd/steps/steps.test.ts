import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { createClient } from "../../../src/client/index.ts";
import { TEST_TOKEN } from "../../support/bindings.ts";
import scheduler from "./worker.ts";

const serve = async (url: string | URL | Request, init?: RequestInit) =>
  scheduler.fetch(new Request(url, init), env, createExecutionContext());
const api = createClient({ baseUrl: "https://bide.test", token: TEST_TOKEN, fetch: serve });

test("a task waits for its event, sleeps, calls a child and keeps its state", async () => {
  await api.setState("order", "orders/seen", 41);
  const { runId } = await api.trigger("order");
  await expect.poll(async () => (await api.getTaskInstance("order", runId, "approve")).waitingOn?.step).toBe("answer");
  const url = (await api.listSteps("order", runId, "approve")).items[0]?.output as string;
  const post = async (to: string, body: string) => (await serve(to, { method: "POST", body })).status;
  expect([await post(url, '{"n":"4"}'), await post(`${url}0`, '{"n":4}'), await post(url, '{"n":4}')]).toEqual([
    400, 403, 200,
  ]);

  expect((await api.getRun("order", runId, { wait: "50s" })).state).toBe("success");
  expect((await api.getTaskInstance("order", runId, "approve")).output).toBe(8);
  expect(await api.getState("order", "orders/seen")).toMatchObject({
    value: 42,
    updatedBy: expect.stringContaining(runId),
  });
  await api.clearRun("order", runId);
  expect(await post(url, '{"n":4}')).toBe(410);
  await api.cancelRun("order", runId);
});

test("state that is set by hand is audited, and can be held to a version", async () => {
  const { version } = await api.setState("child", "ü ?#%", { at: null }, { ifVersion: 0 });
  await expect(api.setState("child", "ü ?#%", 2, { ifVersion: version + 1 })).rejects.toMatchObject({ status: 409 });
  expect((await api.listState("child")).items).toMatchObject([{ key: "ü ?#%", value: { at: null } }]);
  await api.deleteState("child", "ü ?#%");
  await expect(api.getState("child", "ü ?#%")).rejects.toMatchObject({ status: 404 });
  const actions = async () => (await api.listAudit({ dagId: "child" })).items.map(({ action }) => action).sort();
  await expect.poll(actions).toEqual(["state.delete", "state.set"]);
});

test("a step inside a step is noticed after I/O", async () => {
  const { runId } = await api.trigger("nested", {}, { wait: "50s" });
  expect((await api.getTaskInstance("nested", runId, "outer")).error?.message).toMatch(/inside the step "outer"/);
});

test("a journal of several pages is replayed, and listed", async () => {
  const { runId } = await api.trigger("long", {}, { wait: "50s" });
  expect(await api.getTaskInstance("long", runId, "pages")).toMatchObject({ output: 2_700_000, tryNumber: 1 });
  const first = await api.listSteps("long", runId, "pages", { limit: 500, outputs: false });
  const rest = await api.listSteps("long", runId, "pages", { limit: 500, cursor: first.nextCursor ?? "" });
  expect([first.items.at(-1)?.name, rest.items[0]?.name, rest.items.length, rest.nextCursor]).toEqual([
    "page 499",
    "page 500",
    401,
    null,
  ]);
});
