// At each release: node test/e2e/engine/make-stored-state.ts NAME
// It saves this version's objects and D1, caught in the middle of work, for later versions to open.
import { mkdirSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { OFFLINE_ENV } from "../../support/bindings.ts";
import { Deployment, gate } from "./deployment.ts";

Object.assign(process.env, OFFLINE_ENV);

const FOLDER = new URL("../../fixtures/stored-state/", import.meta.url);

const [name] = process.argv.slice(2);
if (!name) throw new Error("Name the fixture, such as format-2.");

const behindMs = Date.now() - Date.parse("2026-01-01T12:00:00Z");
const bide = await new Deployment("stored-state").start({ behindMs, payees: ["bob", "cy", "dee"] });
const { client } = bide;

async function until(dagId: string, runId: string, taskId: string, state: string) {
  for (let look = 0; (await bide.taskStates(dagId, runId))[taskId] !== state; look++) {
    if (look > 300) throw new Error(`The task ${taskId} of ${dagId}/${runId} never became ${state}.`);
    await setTimeout(100);
  }
}

async function runUntil(dagId: string, runId: string, taskId: string, state: string, params?: object) {
  await client.trigger(dagId, { runId, params });
  await until(dagId, runId, taskId, state);
}

/** As statements, so that a later version meets the schema of this one. */
async function dumpDatabase() {
  const schema = await bide.sql<{ type: string; name: string; sql: string }>(
    "select type, name, sql from sqlite_master where name not glob '_cf*' and name not glob 'sqlite*' order by rowid",
  );
  const statements = schema.map(({ sql }) => sql);
  for (const { name } of schema.filter(({ type }) => type === "table")) {
    const columns = await bide.sql<{ name: string }>(`pragma table_info(${name})`);
    const values = columns.map((column) => `quote("${column.name}")`).join(" || ', ' || ");
    const rows = await bide.sql<{ row: string }>(`select ${values} as row from ${name}`);
    statements.push(...rows.map(({ row }) => `INSERT INTO ${name} VALUES (${row})`));
  }
  return statements;
}

try {
  bide.answers.flaky = ({ runId }) => (runId === "rescheduled" ? "busy" : "throw");
  bide.answers.guarded = () => "throw";
  bide.answers.pooled = bide.answers.single = bide.answers.orders = bide.answers.lined = () => gate().answer;
  bide.answers.skipping = bide.answers.alerts = () => "throw";
  bide.answers.payroll = ({ runId, from }) => (runId === "paying" && from === "dee" ? "throw" : "succeed");
  bide.answers.archive = ({ runId }) => (runId.includes("12-02") ? "throw" : "succeed");

  for (const runId of ["finished", "waiting"])
    await runUntil("pipeline", runId, "approval", "waiting", { region: "eu" });
  await client.sendEvent("pipeline", "finished", "approval", "yes");
  await bide.ended("pipeline", "finished");
  await runUntil("flaky", "rescheduled", "call", "up_for_reschedule");
  await runUntil("flaky", "retrying", "call", "up_for_retry");
  await runUntil("guarded", "failed", "call", "failed");
  await runUntil("guarded", "parked", "call", "waiting");
  await runUntil("napping", "asleep", "nap", "waiting");
  await client.setPaused("flaky", true);
  await client.trigger("flaky", { runId: "queued" });
  for (const day of ["2025-12-30", "2025-12-31", "2026-01-01"])
    await bide.ended("daily", `scheduled__${day}T00:00:00Z`);
  await bide.run("payroll", "paid");
  await runUntil("payroll", "paying", "pay", "up_for_retry");
  for (const runId of ["asked", "revised", "marked"]) await runUntil("review", runId, "verdict", "waiting");
  await client.markTask("review", "marked", "verdict", { state: "success" });
  await bide.ended("review", "marked");
  await runUntil("skipping", "failed", "call", "failed");
  await runUntil("skipping", "skipped", "call", "skipped");
  await client.startBackfill("archive", { from: "2025-12-01", to: "2025-12-04", maxActiveRuns: 1 });
  await bide.ended("archive", "scheduled__2025-12-01T00:00:00Z");
  await until("archive", "scheduled__2025-12-02T00:00:00Z", "call", "up_for_retry");
  await runUntil("single", "running", "call", "running");
  await runUntil("single", "next", "call", "waiting");
  await runUntil("pooled", "running", "call", "running");
  await runUntil("pooled", "next", "call", "waiting");

  // The first of two keys run, the first of the third waits for the DAG's cap, and the others wait for their keys.
  for (const name of ["a1", "b1", "a2", "c1", "a3", "c2", "b2", "a4"]) {
    const reply = await bide.worker.fetch("/hooks/orders", { method: "POST", body: JSON.stringify({ name }) });
    if (reply.status !== 202) throw new Error(`The webhook answered: ${await reply.text()}`);
  }
  await runUntil("lined", "running", "call", "running");
  for (const runId of ["z", "y", "x"]) await runUntil("lined", runId, "call", "waiting");

  const objects: unknown = await (await bide.worker.fetch("/objects")).json();
  const state = { objects, database: await dumpDatabase() };
  mkdirSync(FOLDER, { recursive: true });
  // Logged stacks name the folder that the Worker was served from.
  const text = JSON.stringify(state, null, 2).replaceAll(process.cwd(), "");
  writeFileSync(new URL(`${name}.json`, FOLDER), `${text}\n`, { flag: "wx" });
} finally {
  await bide.remove();
}
