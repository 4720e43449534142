import { beforeEach, expect, test } from "vitest";
import { outages, SECRETS } from "./dags.ts";
import { api, clientWith, refusal, runToEnd, serve, taskStates, TOKENS, WAIT } from "./support.ts";

beforeEach(() => outages.clear());

async function failedRun(logicalDate?: string) {
  outages.add("fragile");
  const { runId } = await api.trigger("fragile", { logicalDate }, WAIT);
  outages.clear();
  return runId;
}

test("a cancel is in the audit trail under its token's name, and its note hides secrets", async () => {
  const { runId } = await api.trigger("late");
  const note = `leaked ${SECRETS.GITHUB_SECRET}`;
  expect(await clientWith(TOKENS.onCall).cancelRun("late", runId, { note })).toMatchObject({
    state: "cancelled",
    note: expect.stringContaining("leaked ***"),
    changed: [{ taskId: "nap" }],
  });
  const audit = await api.listAudit({ dagId: "late" });
  expect(audit.items).toMatchObject([{ actor: "on_call", action: "run.cancel", runId }]);
  expect(JSON.stringify(audit)).not.toContain(SECRETS.GITHUB_SECRET);
});

test("a clear's dry run changes nothing, and the real one keeps the old try", async () => {
  const runId = await failedRun();
  const request = { taskIds: ["first"], downstream: true };
  const preview = await api.clearRun("fragile", runId, { ...request, dryRun: true });
  expect(preview).toMatchObject({ state: "failed", changed: [{ taskId: "first" }, { taskId: "second" }] });
  expect(await taskStates("fragile", runId)).toEqual({ first: "failed", second: "upstream_failed" });

  expect((await api.clearRun("fragile", runId, request)).changed).toEqual(preview.changed);
  expect((await api.getRun("fragile", runId, WAIT)).state).toBe("success");
  expect((await api.listTries("fragile", runId, "first")).items.map((each) => each.state)).toEqual([
    "failed",
    "success",
  ]);
  expect(await refusal(api.clearRun("fragile", runId, { taskIds: ["frist"] }))).toMatch(/^40[04] .*frist/);
});

test("a bulk clear takes the runs of its range and no others", async () => {
  const runIds = [];
  for (const day of ["01", "02", "03", "04"]) runIds.push(await failedRun(`2021-03-${day}T18:00:00Z`));
  const request = { from: "2021-03-02", to: "2021-03-03", onlyFailed: true };
  const preview = await api.clearRuns("fragile", { ...request, dryRun: true });
  expect(preview.items).toEqual(
    runIds.slice(1, 3).map((runId) => ({ runId, changed: 2, joins: [], leaves: [], refused: null })),
  );
  expect(await api.clearRuns("fragile", request)).toEqual(preview);
  const runs = await Promise.all(runIds.map((runId) => api.getRun("fragile", runId, WAIT)));
  expect(runs.map((run) => run.state)).toEqual(["failed", "success", "success", "failed"]);
  expect(await refusal(api.clearRuns("fragile", { ...request, taskIds: ["frist"] }))).toMatch(/^404 .*mean "first"/);
});

test("marking a failed task a success lets what it blocked run", async () => {
  const runId = await failedRun();
  await api.markTask("fragile", runId, "first", { state: "success", note: `by hand, ${TOKENS.viewer}` });
  expect((await api.getRun("fragile", runId, WAIT)).state).toBe("success");
  expect((await api.getTaskInstance("fragile", runId, "first")).note).toContain("by hand, ***");
  expect(await refusal(api.markTask("fragile", runId, "first", { state: "running" } as any))).toBe(
    '400 Invalid body: state: cannot be "running". Choose from success, failed, skipped.',
  );
});

test("a bulk clear goes oldest first, over all its pages", async () => {
  const runIds = Array.from({ length: 520 }, (_, minute) => `minute-${minute}`);
  const runs = runIds.map((runId, minute) => ({ runId, logicalDate: new Date(minute * 60_000).toISOString() }));
  await api.triggerBatch("fragile", runs, WAIT);
  const request = { from: "1970-01-01", to: "1970-01-01", onlyFailed: true };
  const first = await api.clearRuns("fragile", request);
  const second = await api.clearRuns("fragile", { ...request, cursor: first.nextCursor! });
  expect([...first.items, ...second.items].map(({ runId }) => runId)).toEqual(runIds);
});

test("a mark's output reaches the task that reads it", async () => {
  const { runId } = await runToEnd("mapped");
  await api.markTask("mapped", runId, "list", { state: "success", output: [21] });
  await api.clearRun("mapped", runId, { taskIds: ["double"], fresh: true });
  await api.getRun("mapped", runId, WAIT);
  expect((await api.getTaskInstance("mapped", runId, "double")).output).toEqual([42]);
  expect(await refusal(api.markTask("mapped", runId, "list", { state: "skipped", output: 1 }))).toMatch(/^400 /);
});

test("an event URL answers 410 once the task that made it is cleared", async () => {
  const { runId } = await api.trigger("approval");
  const url = async () => (await api.getTaskInstance("approval", runId, "ask")).output as string;
  await expect.poll(url).toMatch(/key=/);
  const old = await url();
  await api.clearRun("approval", runId, { taskIds: ["ask"] });
  const event = { method: "POST", body: '{"approved":true}' };
  expect((await serve(old, event)).status).toBe(410);
  await expect.poll(async () => (await url()) ?? old).not.toBe(old);
  expect((await serve(await url(), event)).status).toBe(200);
});

test("only a finished run is deleted", async () => {
  const { runId } = await runToEnd("greet");
  await api.deleteRun("greet", runId);
  expect(await refusal(api.getRun("greet", runId))).toMatch(/^404/);
  expect((await api.listRuns({ dagId: "greet" })).items).toEqual([]);
  expect(await refusal(api.deleteRun("late", (await api.trigger("late")).runId))).toMatch(/^409/);
});
