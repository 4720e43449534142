import { beforeEach, expect, test } from "vitest";
import { outages, SECRETS } from "./dags.ts";
import { api, clientWith, refusal, runToEnd, taskStates, TOKENS, WAIT } from "./support.ts";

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
  expect(preview.items).toEqual(runIds.slice(1, 3).map((runId) => ({ runId, changed: 2, refused: null })));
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

test("only a finished run is deleted", async () => {
  const { runId } = await runToEnd("greet");
  await api.deleteRun("greet", runId);
  expect(await refusal(api.getRun("greet", runId))).toMatch(/^404/);
  expect((await api.listRuns({ dagId: "greet" })).items).toEqual([]);
  expect(await refusal(api.deleteRun("late", (await api.trigger("late")).runId))).toMatch(/^409/);
});
