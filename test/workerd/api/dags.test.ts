import { expect, test } from "vitest";
import { createApp } from "../../../src/api/app.ts";
import { createClient } from "../../../src/client/index.ts";
import { resolveDefinitions } from "../../../src/define/scheduler/options.ts";
import { cloudflareRuntime } from "../../../src/worker/runtime.ts";
import { options, outages } from "./dags.ts";
import { allPages, api, env, ORIGIN, refusal, runToEnd, send, TOKENS, WAIT } from "./support.ts";

const ids = (page: { items: { dagId: string }[] }) => page.items.map((each) => each.dagId);

test("the list pages by id, and filters by search and tag", async () => {
  const all = await allPages((cursor) => api.listDags({ limit: 7, cursor }));
  expect(ids({ items: all })).toEqual(options.dags.map(({ id }) => id).sort());
  expect(await api.listDags({ tag: "demo", limit: 1 })).toMatchObject({ total: 2, tags: ["demo", "rare"] });
  expect(ids(await api.listDags({ search: "SAYS hel" }))).toEqual(["greet"]);
  const schedules = Object.fromEntries(all.map(({ dagId, schedule }) => [dagId, schedule?.description]));
  expect(schedules).toMatchObject({
    leap: "At 06:30, on day 29 of the month, only in February",
    stalled: "Every 3650d",
    digest: "After updates of reports",
    greet: undefined,
  });
});

test("a DAG shows its graph, its settings and its schemas", async () => {
  const { runId } = await runToEnd("greet");
  expect(await api.getDag("greet")).toMatchObject({
    tasks: [{ taskId: "compose" }, { taskId: "shout", upstream: ["compose"], timeout: "5m" }],
    paramsSchema: { properties: { name: { type: "string", default: "world" } } },
    recentRuns: [{ runId, state: "success" }],
  });
  expect((await api.getDag("approval")).tasks[1]).toMatchObject({
    kind: "event",
    worstCaseWait: "1d",
    eventSchema: { required: ["approved"] },
  });
  expect((await api.getDag("tenants")).tasks[0]?.circuitBreaker).toMatchObject({ maxFailures: 1, split: true });
  expect((await api.getDag("github")).webhook).toMatchObject({ scheme: "github", path: "/hooks/github" });
});

test("a paused DAG has no next tick, and holds its runs until it is unpaused", async () => {
  expect(await api.setPaused("leap", true)).toMatchObject({ paused: true, nextTick: null });
  expect(ids(await api.listDags({ paused: true }))).toEqual(["leap"]);
  expect(await api.trigger("leap", { runId: "held" })).toMatchObject({
    state: "queued",
    waitingOn: { kind: "paused" },
  });
  expect(await api.getRunTimeline("leap", "held")).toEqual({ tries: [], reschedules: [], truncated: false });
  expect((await api.listTries("leap", "held", "report")).items).toEqual([]);
  expect((await api.getGrid("leap")).items).toMatchObject([{ taskStates: ["pending"] }]);
  expect((await api.setPaused("leap", false)).nextTick).toMatch(/-02-29T05:30:00.000Z$/);
  expect((await api.getRun("leap", "held", WAIT)).state).toBe("success");
  expect(await api.listSkippedTicks("leap")).toEqual({ items: [], nextCursor: null });
});

test("ticks are previewed page by page", async () => {
  const first = await api.listTicks("leap", { after: "2020-01-01", limit: 2 });
  expect(first.items).toEqual(["2020-02-29T05:30:00.000Z", "2024-02-29T05:30:00.000Z"]);
  expect((await api.listTicks("leap", { cursor: first.nextCursor!, limit: 1 })).items).toEqual([
    "2028-02-29T05:30:00.000Z",
  ]);
  // The "+" is not escaped, as people type it.
  const typed = await send("GET", "/dags/leap/ticks?after=2020-02-29T07:00:00+02:00&limit=1");
  expect(typed.body.items).toEqual(["2020-02-29T05:30:00.000Z"]);
  expect(await api.listTicks("greet")).toEqual({ items: [], nextCursor: null });
});

test("the grid lines up each run's task states", async () => {
  await api.trigger("fragile", { logicalDate: "2020-01-01" }, WAIT);
  outages.add("fragile");
  await runToEnd("fragile");
  expect(await api.getGrid("fragile")).toMatchObject({
    taskIds: ["first", "second"],
    items: [{ taskStates: ["failed", "upstream_failed"] }, { taskStates: ["success", "success"] }],
  });
});

test("a DAG that is removed from the code can be read, but not started", async () => {
  const { runId } = await runToEnd("mapped");
  await api.getDag("mapped");
  const app = createApp(resolveDefinitions({ dags: [] }), cloudflareRuntime);
  const later = createClient({
    baseUrl: ORIGIN,
    token: TOKENS.operator,
    fetch: async (url, init) => app.request(url, init, env),
  });

  expect((await later.listDags({ search: "mapped" })).items).toMatchObject([
    { removed: true, recentRuns: [{ runId }] },
  ]);
  expect(await later.getDag("mapped")).toMatchObject({ removed: true, tasks: [] });
  expect((await later.getGrid("mapped")).taskIds).toEqual(["list", "double"]);
  expect((await later.listTries("mapped", runId, "list")).items).toHaveLength(1);
  expect(await refusal(later.trigger("mapped"))).toMatch(/^404/);
});

test("a backfill is previewed, run and listed", async () => {
  const range = { from: "2016-02-29", to: "2024-02-29" };
  expect(await send("POST", "/dags/leap/backfills", { ...range, dryRun: true })).toMatchObject({
    status: 200,
    body: { state: "dry_run", total: 3, preview: { 2: { logicalDate: "2024-02-29T05:30:00.000Z", action: "create" } } },
  });
  const { status, body } = await send("POST", "/dags/leap/backfills", range);
  expect(status).toBe(201);
  await expect.poll(() => api.getBackfill("leap", body.backfillId)).toMatchObject({ state: "finished", succeeded: 3 });
  expect((await api.listBackfills("leap")).items).toMatchObject([
    { backfillId: body.backfillId, createdBy: "operator" },
  ]);

  expect(await refusal(api.startBackfill("leap", { from: range.to, to: range.from }))).toMatch(
    /^400 from .* is after to/,
  );
  expect(await refusal(api.startBackfill("leap", { ...range, from: "01/02/2024" }))).toMatch(
    /^400 from .*01\/02\/2024/,
  );
  expect(await refusal(api.startBackfill("greet", range))).toMatch(/^4\d\d .*schedule/);
  expect(await refusal(api.getBackfill("leap", "nothing"))).toMatch(/^404/);
});

test("a backfill is paused, resumed and cancelled", async () => {
  const { backfillId } = await api.startBackfill("stalled", { from: "1975-01-01", to: "2020-01-01", maxActiveRuns: 1 });
  const states = [];
  for (const action of ["pause", "resume", "cancel"] as const) {
    states.push((await api.steerBackfill("stalled", backfillId!, action)).state);
  }
  expect(states).toEqual(["paused", "running", "cancelled"]);
});
