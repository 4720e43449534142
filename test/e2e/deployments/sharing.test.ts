// Two Workers with objects of their own, and one database and queue: what `wrangler deploy --name staging` makes.
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { type Client, createClient } from "../../../src/client/index.ts";
import { bideBindings, TEST_TOKEN } from "../../support/bindings.ts";
import { type RunningWorker, startWorker } from "../../support/server.ts";

const main = "test/e2e/deployments/worker.ts";
const WAIT = { wait: "50s" };
const logs: string[] = [];
let server: RunningWorker;
let production: Client;
let staging: Client;

async function sql(query: string) {
  const db = await server.miniflare.getD1Database("BIDE_DB");
  return (await db.prepare(query).all()).results as Record<string, unknown>[];
}

const check = async (client: Client, name: string) =>
  (await client.diagnostics()).checks.find((each) => each.name === name);
const runIds = async (client: Client) => (await client.listRuns({ dagId: "flow" })).items.map(({ runId }) => runId);

async function stagingRefusal() {
  const error = await staging.listRuns().catch((thrown: unknown) => thrown);
  expect(error).toMatchObject({
    status: 503,
    message: expect.stringContaining("database_name and a queue of its own"),
  });
  return (error as Error).message;
}

beforeAll(async () => {
  const { durableObjects, d1Databases, bindings } = bideBindings;
  const queueProducers = { ...bideBindings.queueProducers, ROUTED: "routed" };
  server = await startWorker({
    main,
    queues: queueProducers,
    onLog: (line) => logs.push(line),
    workers: [
      { name: "staging", main, miniflare: { durableObjects, d1Databases, bindings, queueProducers } },
      { name: "tasks", main: "test/e2e/deployments/task-worker.ts", consumes: ["routed"] },
    ],
  });
  production = createClient({ baseUrl: server.url, token: TEST_TOKEN });
  const worker = (await server.miniflare.getWorker("staging")) as unknown as { fetch: typeof fetch };
  staging = createClient({
    baseUrl: "http://localhost:1",
    token: TEST_TOKEN,
    fetch: (url, init) => worker.fetch(url, init),
  });
  await production.trigger("flow", { runId: "first" }, WAIT);
  await vi.waitUntil(async () => (await runIds(production)).length > 0, 30_000);
});

afterAll(() => server.stop());

test("a database with runs and no owner, as 0.1.0 left it, goes only to the deployment that has those runs", async () => {
  await sql("delete from marks where name = 'owner'");
  expect(await stagingRefusal()).toContain("holds another deployment's runs");
  expect(await sql("select * from marks where name = 'owner'")).toEqual([]);
  expect(await check(production, "database")).toMatchObject({ status: "ok" });
  expect(await stagingRefusal()).toContain("belongs to another deployment");
});

test("the second deployment writes nothing there, and its messages are ignored and reported", async () => {
  const before = await sql("select * from marks where name = 'base_url'");
  expect(await staging.trigger("flow", { runId: "stranger" }, WAIT)).toMatchObject({ state: "success" });
  await expect.poll(() => logs.join("\n")).toMatch(/history_write_failed.*belongs to another deployment/);
  expect(await runIds(production)).toEqual(["first"]);
  expect(await sql("select * from marks where name = 'base_url'")).toEqual(before);

  await staging.trigger("routed");
  const { ok, checks } = await staging.diagnostics();
  expect([ok, checks.map(({ name, status }) => `${name} ${status}`)]).toEqual([
    false,
    ["bindings warning", "database failed", "queue failed", "secrets ok"],
  ]);
  expect(await check(production, "queue")).toMatchObject({
    status: "warning",
    detail: expect.stringContaining("Another deployment sent to this queue"),
  });
});

test("a task Worker runs its own scheduler's tasks, and ignores another's", async () => {
  expect(await production.trigger("routed", {}, WAIT)).toMatchObject({ state: "success" });
  await staging.trigger("routed");
  await expect.poll(() => logs.join("\n")).toMatch(/"foreign_message","queue":"routed".*script_name/);
});

test("the command that the refusal names hands the database over, with no deploy", async () => {
  const [, command] = /--command "(.*)"$/.exec(await stagingRefusal())!;
  await sql(command!);
  expect((await staging.listRuns()).items).toContainEqual(expect.objectContaining({ runId: "first" }));
  await server.fireCron();
  await expect(production.listRuns()).rejects.toMatchObject({ status: 503 });
});
