import { listDurableObjectIds } from "cloudflare:test";
import { describe, expect, test } from "vitest";
import { allPages, api, env, refusal, runToEnd, send, WAIT } from "./support.ts";

describe("triggering", () => {
  test("a new id is 201, the same again 200, and with other params 409", async () => {
    const request = { runId: "once", params: { name: "Ada" } };
    expect(await send("POST", "/dags/greet/runs", request)).toMatchObject({
      status: 201,
      body: { ...request, dagId: "greet", trigger: "api", triggeredBy: "operator" },
    });
    expect(await send("POST", "/dags/greet/runs", request)).toMatchObject({ status: 200, body: request });
    expect((await send("POST", "/dags/greet/runs", { runId: "once", params: { name: "Bo" } })).status).toBe(409);
    expect(await api.getRun("greet", "once", WAIT)).toMatchObject({ ...request, state: "success" });
  });

  test("no body starts a run under a random id, and ?wait= holds the reply", async () => {
    const { status, body } = await send("POST", "/dags/greet/runs?wait=50s");
    expect([status, body.state, body.taskCounts]).toEqual([201, "success", { success: 2 }]);
    expect((await api.trigger("greet")).runId).not.toBe(body.runId);
  });

  test("a wait that runs out answers with the run as it stands", async () => {
    expect(await api.trigger("approval", {}, { wait: "20ms" })).toMatchObject({ state: "running", endedAt: null });
  });

  test.each(["a b", "50%", "%2F", "a?b#c", "größe 😀", "2027-01-01T00:00:00+01:00", "batch", "__proto__", "..."])(
    "the id %s can be fetched again",
    async (runId) => {
      await api.trigger("greet", { runId });
      expect(await api.getRun("greet", runId, WAIT)).toMatchObject({ runId, state: "success" });
    },
  );

  test.each([
    ["", "empty"],
    ["..", "URL"],
    ["a/b", "slash"],
    ["a\nb", "invisible"],
    ["\ud800", "invisible"],
    ["a ", "space"],
    ["x".repeat(201), "201 characters, and the limit is 200"],
    ["scheduled__2027", "scheduled__"],
    ["webhook__1", "webhook__"],
    ["asset__1", "asset__"],
  ])("the id %j is refused", async (runId, cause) => {
    expect(await refusal(api.trigger("greet", { runId }))).toMatch(new RegExp(`^400 The runId .*${cause}`));
  });

  test("a typo is named, with the nearest name", async () => {
    expect(await refusal(api.trigger("greet", { params: { nmae: "Ada" } }))).toMatch(/^400 .*"nmae".*mean "name"/);
    expect(await refusal(api.trigger("greet", { runID: "x" } as any))).toMatch(/^400 .*"runID".*mean "runId"/);
    expect((await send("POST", "/dags/greet/runs?wiat=1s")).body.detail).toMatch(/"wiat".*mean "wait"/);
    expect(await refusal(api.trigger("greet", {}, { wait: "30" }))).toMatch(/^400 wait: "30" has no unit/);
    expect(await refusal(api.trigger("greet", {}, { wait: "1h" }))).toMatch(/^400 wait: 1h is over the limit of 10m/);
  });

  test("an unknown DAG is a 404 on every route, and gets no object", async () => {
    expect(await refusal(api.trigger("gret"))).toBe('404 There is no DAG "gret". Did you mean "greet"?');
    for (const dagId of ["gret", "$bide"]) {
      expect(await refusal(api.getRun(dagId, "once"))).toMatch(/^404 There is no DAG/);
      expect(await refusal(api.listRuns({ dagId }))).toMatch(/^404/);
      expect(await refusal(api.getDag(dagId))).toMatch(/^404/);
    }
    const ids = (await listDurableObjectIds(env.BIDE_DAG)).map(String);
    expect(ids).toContain(String(env.BIDE_DAG.idFromName("greet")));
    expect(ids).not.toContain(String(env.BIDE_DAG.idFromName("gret")));
  });
});

describe("the batch trigger", () => {
  test("takes 1,000 runs, and is safe to repeat", async () => {
    await api.setPaused("doomed", true);
    const runs = Array.from({ length: 1000 }, (_, n) => ({ runId: `bulk-${n}` }));
    const batch = await send("POST", "/dags/doomed/runs/batch", { runs });
    expect([batch.status, batch.body.created]).toEqual([201, 1000]);
    expect(batch.body.items.map(({ runId }: any) => ({ runId }))).toEqual(runs);
    expect(await send("POST", "/dags/doomed/runs/batch", { runs: runs.slice(0, 2) })).toMatchObject({
      status: 200,
      body: { created: 0 },
    });
    expect(await refusal(api.triggerBatch("doomed", [...runs, {}]))).toMatch(/^413 .*1001 runs.*limit is 1000/);
  });

  test("starts none if one is bad, twice there, or in conflict", async () => {
    await api.trigger("greet", { runId: "taken" });
    const good = { runId: "good" };
    expect(await refusal(api.triggerBatch("greet", [good, { params: { name: 1 } }]))).toMatch(/^400 runs\[1\]: .*name/);
    expect(await refusal(api.triggerBatch("greet", [good, good]))).toMatch(/^400 runs\[1\]: .*twice/);
    expect(await refusal(api.triggerBatch("greet", [good, { runId: "taken", params: { name: "x" } }]))).toMatch(/^409/);
    expect(await refusal(api.getRun("greet", "good"))).toMatch(/^404/);
  });

  test("can wait for all its runs", async () => {
    const { items } = await api.triggerBatch("greet", [{}, {}, {}], WAIT);
    expect(items.map((run) => run.state)).toEqual(["success", "success", "success"]);
  });
});

describe("reading", () => {
  test("a DAG's list has a run at once, and filters and pages by logical date", async () => {
    const days = ["2020-01-01", "2020-01-02", "2020-01-03"];
    await api.triggerBatch(
      "fragile",
      days.map((day) => ({ runId: day, logicalDate: `${day}T12:00:00Z` })),
      WAIT,
    );
    const runs = await allPages((cursor) => api.listRuns({ dagId: "fragile", limit: 2, cursor }));
    expect(runs.map((run) => run.runId)).toEqual(days.toReversed());
    const range = await api.listRuns({ from: "2020-01-02", to: "2020-01-02", state: ["success", "failed"] });
    expect(range.items.map((run) => run.runId)).toEqual(["2020-01-02"]);
    expect((await send("GET", "/runs?dagId=fragile&state=FAILED&state=queued&cursor=")).body.items).toEqual([]);
    expect(await refusal(api.listRuns({ limit: 1001 }))).toMatch(/^400 .*limit.*1000/);
    expect(await refusal(api.listRuns({ cursor: "nonsense" }))).toMatch(/^400 The cursor/);
  });

  test("task instances carry their outputs, and the graph their order", async () => {
    const { runId } = await runToEnd("greet", undefined, { name: "Ada" });
    expect((await api.listTaskInstances("greet", runId)).items).toMatchObject([
      { taskId: "compose", mapIndex: -1, state: "success", tryNumber: 1, output: "Hello, Ada" },
      { taskId: "shout", output: "HELLO, ADA" },
    ]);
    expect((await api.listTaskInstances("greet", runId, { outputs: false })).items[0]?.output).toBeNull();
    expect((await api.getRunGraph("greet", runId)).items).toMatchObject([{ upstream: [] }, { upstream: ["compose"] }]);
    expect(await refusal(api.getTaskInstance("greet", runId, "whisper"))).toMatch(/^404 .*whisper/);
  });

  test("a mapped task lists as its items, or folded", async () => {
    const { runId } = await runToEnd("mapped");
    const items = await allPages((cursor) =>
      api.listTaskInstances("mapped", runId, { taskId: "double", limit: 2, cursor }),
    );
    expect(items.map((item) => item.output)).toEqual([2, 4, 6]);
    const folded = await api.listTaskInstances("mapped", runId, { fold: true });
    expect(folded.items[1]).toMatchObject({ taskId: "double", mapIndex: -1, itemCounts: { success: 3 } });
    expect((await api.getTaskInstance("mapped", runId, "double", { mapIndex: 2 })).output).toBe(6);
  });

  test("tries, reschedules and the timeline are whole as soon as the run has ended", async () => {
    const { runId } = await runToEnd("crowded");
    const retryReason = "Reschedule limit reached (maxReschedules=2): cluster full";
    expect(await allPages((cursor) => api.listTries("crowded", runId, "submit", { limit: 1, cursor }))).toMatchObject([
      { tryNumber: 1, rescheduleCount: 2, retryReason },
      { tryNumber: 2, rescheduleCount: 2, retryReason, state: "failed" },
    ]);
    const { items } = await api.listReschedules("crowded", runId, "submit");
    expect(items.map(({ tryNumber, count }) => `${tryNumber}.${count}`)).toEqual(["1.1", "1.2", "2.1", "2.2"]);
    expect(await api.getRunTimeline("crowded", runId)).toMatchObject({
      tries: [{ taskId: "submit", tryNumber: 1 }],
      reschedules: items,
      truncated: false,
    });
  });

  test("a log is followed across a clear by its followCursor", async () => {
    const { runId } = await runToEnd("greet");
    const first = await api.listLogs("greet", runId, "compose", { limit: 1 });
    expect(first).toMatchObject({ items: [{ level: "info", message: "composing" }], finished: false });
    const rest = await api.listLogs("greet", runId, "compose", { cursor: first.followCursor! });
    expect(rest).toMatchObject({ items: [{ level: "warn", message: "for world" }], nextCursor: null, finished: true });
    await api.clearRun("greet", runId);
    await api.getRun("greet", runId, WAIT);
    const next = await api.listLogs("greet", runId, "compose", { cursor: rest.followCursor! });
    expect(next.items.map((line) => line.tryNumber)).toEqual([2, 2]);
  });
});

test("a thrown Response is judged by its body, and an error keeps its cause", async () => {
  const { runId } = await api.trigger("throttled", {}, WAIT);
  expect(await api.getTaskInstance("throttled", runId, "call")).toMatchObject({
    state: "failed",
    rescheduleCount: 1,
    error: { name: "Error", message: "Sync failed with ***; caused by HTTP 502" },
  });
});
