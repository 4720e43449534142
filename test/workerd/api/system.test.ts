import { createScheduledController } from "cloudflare:test";
import { describe, expect, test, vi } from "vitest";
import { createApp } from "../../../src/api/app.ts";
import { createClient } from "../../../src/client/index.ts";
import type { Runtime } from "../../../src/engine/kernel/runtime.ts";
import { resolveDefinitions } from "../../../src/define/scheduler/options.ts";
import { cloudflareRuntime } from "../../../src/worker/runtime.ts";
import { options, SECRETS } from "./dags.ts";
import { api, clientWith, env, ORIGIN, refusal, runToEnd, serve, TOKENS } from "./support.ts";
import scheduler from "./worker.ts";

function clientOn(changes: Partial<Runtime>, bindings = env) {
  const real = cloudflareRuntime(bindings);
  const app = createApp(resolveDefinitions(options), () => Object.assign(Object.create(real), changes));
  return createClient({
    baseUrl: ORIGIN,
    token: TOKENS.operator,
    fetch: async (url, init) => app.request(url, init, bindings),
  });
}

const laterBy = (ms: number) => clientOn({ now: () => Date.now() + ms });
const findings = async (client = api) =>
  Object.fromEntries((await client.diagnostics()).checks.map(({ name, ...finding }) => [name, finding]));

test("the overview and the metrics show what is wrong", async () => {
  const failed = await runToEnd("doomed");
  const late = await api.trigger("late");
  const waiting = await api.trigger("approval");
  await api.setPaused("leap", true);
  await expect
    .poll(() => api.overview())
    .toMatchObject({
      failedRuns: [{ runId: failed.runId }],
      lateRuns: [{ runId: late.runId }],
      longWaits: [],
      pausedDags: [{ dagId: "leap" }],
    });
  await expect
    .poll(async () => (await laterBy(3_600_000).overview()).longWaits)
    .toContainEqual(expect.objectContaining({ runId: waiting.runId, taskId: "decide" }));
  expect((await laterBy(25 * 3_600_000).overview()).failedRuns).toEqual([]);

  await api.getDag("doomed");
  expect((await api.metrics()).split("\n")).toEqual(
    expect.arrayContaining([
      "# TYPE bide_runs_total counter",
      'bide_runs_total{dag="doomed",state="failed"} 1',
      'bide_tasks_total{dag="doomed",state="failed"} 1',
      'bide_runs{dag="late",state="running"} 1',
      'bide_tasks{dag="late",state="waiting"} 1',
      'bide_dag_paused{dag="leap"} 1',
      expect.stringMatching(/^bide_queue_delay_seconds\{dag="doomed"\} [\d.]+$/),
      expect.stringMatching(/^bide_history_lag_seconds\{dag="doomed"\} [\d.]+$/),
    ]),
  );
});

describe("diagnostics", () => {
  test("pass on a sound deployment, once the cron trigger has fired", async () => {
    expect((await findings()).cron).toMatchObject({ status: "warning", mend: expect.stringContaining("[triggers]") });
    await scheduler.scheduled(createScheduledController({ scheduledTime: Date.now() }), env);
    const { ok, checks } = await clientWith(TOKENS.operator, { ...env, BIDE_ASSETS: {} }).diagnostics();
    expect(checks.filter((check) => check.status !== "ok")).toEqual([]);
    expect([ok, checks.length]).toEqual([true, 9]);
  });

  test("find a silent cron trigger and overdue alarms", async () => {
    await api.trigger("late");
    await api.getDag("late");
    expect(await findings(laterBy(2 * 86_400_000))).toMatchObject({
      cron: { status: "failed" },
      alarms: { status: "failed", detail: expect.stringContaining("late") },
    });
  });

  test("find a dead queue, history that is behind, and an unset secret", async () => {
    const real = cloudflareRuntime(env);
    const answers: any = { ping: null, syncHistory: false };
    const callDag: any = async (name: string, command: any, input: any) =>
      command in answers ? answers[command] : real.callDag(name, command, input);
    expect(await findings(clientOn({ callDag }, { ...env, GITHUB_SECRET: "" }))).toMatchObject({
      queue: { status: "failed", mend: expect.stringContaining("[[queues.consumers]]") },
      history: { status: "failed" },
      secrets: { status: "failed", detail: expect.stringContaining("github") },
    });
  });
});

test("the timings have all four of the model's times", async () => {
  const time = expect.stringMatching(/^\d+ms$/);
  const { platform } = await api.timings();
  expect(platform).toEqual({ queueDelay: time, callTime: time, commitTime: time, newObjectTime: time });
});

describe("a part that is missing or down", () => {
  test.each([
    ["BIDE_QUEUE", "[[queues.producers]]"],
    ["BIDE_DB", "[[d1_databases]]"],
    ["BIDE_DAG", "[durable_objects]"],
  ])("without %s, the answer says how to add it", async (binding, section) => {
    const client = clientWith(TOKENS.operator, { ...env, [binding]: undefined });
    const answer = await refusal(client.trigger("greet"));
    expect(answer).toMatch(new RegExp(`^503 .*${binding}`));
    expect(answer).toContain(section);
    expect(await client.diagnostics()).toMatchObject({
      ok: false,
      checks: [{ mend: expect.stringContaining(section) }],
    });
  });

  test("while D1 is down, lists are a 503, and runs start and can be read", async () => {
    const down = () => {
      throw new Error("D1_ERROR: Network connection lost.");
    };
    const client = clientOn({ log: () => {} }, { ...env, BIDE_DB: { prepare: down, batch: down } });
    expect(await refusal(client.listRuns())).toMatch(/^503 The D1 database did not answer/);
    const { runId } = await client.trigger("greet");
    expect((await client.getRun("greet", runId)).runId).toBe(runId);
    expect((await findings(client)).migrations).toMatchObject({ status: "failed" });
  });

  test("an object that does not answer is a 503, logged with its secrets hidden", async () => {
    const log = vi.fn();
    const client = clientOn({ log, callDag: () => Promise.reject(new Error(`overloaded ${SECRETS.GITHUB_SECRET}`)) });
    expect(await refusal(client.trigger("greet"))).toMatch(/^503 A Durable Object did not answer/);
    expect(log.mock.calls).toMatchObject([
      ["error", "request_failed", { error: expect.stringContaining("overloaded ***") }],
    ]);
  });
});

test("an unknown path is a 404, and a wrong method a 405 that names the right ones", async () => {
  expect((await serve("/api/v1/nothing")).status).toBe(404);
  const response = await serve("/api/v1/dags/greet", { method: "PUT" });
  expect([response.status, response.headers.get("allow")]).toEqual([405, "GET, PATCH"]);
  expect((await serve("/healthz/")).status).toBe(200);
});

test("the OpenAPI document describes parameters and bodies, and every reference in it resolves", async () => {
  const document: any = await api.openApi();
  const { post } = document.paths["/api/v1/dags/{dagId}/runs"];
  expect(post.parameters.map(({ name }: any) => name)).toEqual(["dagId", "wait"]);
  expect(Object.keys(post.responses)).toEqual(["200", "201", "default"]);
  expect(document.paths["/api/v1/runs"].get.parameters).toContainEqual(
    expect.objectContaining({
      name: "limit",
      required: false,
      schema: expect.objectContaining({ type: "integer", maximum: 1000 }),
    }),
  );
  const referenced = JSON.stringify(document).match(/(?<=#\/components\/schemas\/)\w+/g)!;
  expect(referenced).toContain("Run");
  expect(referenced.filter((name) => !document.components.schemas[name])).toEqual([]);
});
