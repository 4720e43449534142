import { env as workerEnv } from "cloudflare:workers";
import { afterEach, expect, test, vi } from "vitest";
import type { VisitMessage } from "../../../src/contract/protocol.ts";
import type { Runtime } from "../../../src/engine/kernel/runtime.ts";
import type { Definitions } from "../../../src/define/definition.ts";
import { lastMinuteMs } from "../../../src/history/marks.ts";
import { PRUNE_STEP } from "../../../src/history/prune.ts";
import { recordSessionEnd } from "../../../src/history/sessions.ts";
import { writeHistory } from "../../../src/history/writer.ts";
import { onMinute, registerSchedules, rememberAddress } from "../../../src/worker/minute-trigger.ts";
import { auditRecord, dagRecord, emptyHistory, range, rawDb, T0 } from "./support.ts";

const DAY = 86_400_000;
/** A minute whose slice of the sweep is empty for fewer than nine DAGs. */
const QUIET = T0 + 9 * 60_000;

/** Each DAG's timetable signature, or "" for none. */
function deployment(signatures: Record<string, string>, rest: Partial<Definitions> = {}) {
  const dags = Object.entries(signatures).map(([id, signature]) => {
    return [id, { spec: { id, tasks: [], timetable: signature ? { signature } : undefined } }] as const;
  });
  return { dags: new Map(dags), settings: { retentionMs: DAY }, unmasked: [], ...rest } as unknown as Definitions;
}

async function setUp() {
  const history = await emptyHistory();
  const calls: { dagId: string; command: string; input: Record<string, unknown> }[] = [];
  const sends: VisitMessage[][] = [];
  const broken = new Set<string>();
  const log = vi.fn<Runtime["log"]>();
  const runtime = {
    env: { ...workerEnv, BIDE_DB: history.db },
    now: () => T0,
    log,
    send: async (_lane: string, messages: VisitMessage[]) => void sends.push(messages),
    async callDag(dagId: string, command: string, input: Record<string, unknown>) {
      calls.push({ dagId, command, input });
      if (broken.has(dagId)) throw new Error("overloaded");
    },
  } as unknown as Runtime;
  async function visitsOf(action: () => Promise<unknown>) {
    calls.length = sends.length = 0;
    await action();
    const direct = calls.filter(({ command }) => command === "visit").map(({ dagId }) => dagId);
    return [...direct, ...sends.flat().flatMap(({ dagIds }) => dagIds)].toSorted();
  }
  return {
    ...history,
    calls,
    sends,
    broken,
    log,
    minute: (definitions: Definitions, atMs = QUIET) => visitsOf(() => onMinute(atMs, runtime, definitions)),
    request: (definitions: Definitions) => visitsOf(() => registerSchedules(runtime, definitions)),
    operatorAt: (baseUrl: string, definitions: Definitions) =>
      visitsOf(() => rememberAddress(runtime, definitions, baseUrl)),
  };
}

afterEach(() => vi.restoreAllMocks());

test("a new, changed or removed schedule is visited until its object confirms it", async () => {
  const { db, request, operatorAt, minute, calls, measure } = await setUp();
  const signatures = { same: "1", changed: "2", added: "1", unscheduled: "", manual: "" };
  await operatorAt("https://a.example", deployment(signatures));
  await writeHistory(
    db,
    ["same", "changed", "removed", "unscheduled"].map((id) => dagRecord(id, { scheduleSignature: "1" })),
  );
  const expected = ["added", "changed", "removed", "unscheduled"];
  expect(await request(deployment(signatures))).toEqual(expected);
  expect(await minute(deployment(signatures), QUIET + 1_234)).toEqual(expected);
  expect(calls[0]?.input).toEqual({ tickMs: QUIET, baseUrl: "https://a.example" });

  const seen = Object.entries({ ...signatures, removed: "" });
  await writeHistory(
    db,
    seen.map(([id, scheduleSignature]) => dagRecord(id, { scheduleSignature }, 2)),
  );
  expect(await minute(deployment(signatures))).toEqual([]);
  expect(await measure(() => request(deployment(signatures)))).toMatchObject({
    result: [],
    rowsRead: 3,
    rowsWritten: 0,
  });
});

test("a rollback before the newer schedule was confirmed is noticed", async () => {
  const { db, request } = await setUp();
  await writeHistory(db, [dagRecord("a", { scheduleSignature: "1" })]);
  await request(deployment({ a: "1" }));
  await request(deployment({ a: "2" }));
  await writeHistory(db, [dagRecord("a", { scheduleSignature: "2" }, 2)]);
  expect(await request(deployment({ a: "1" }))).toEqual(["a"]);
});

test("every DAG hears when the deployment's address changes", async () => {
  const { request, operatorAt } = await setUp();
  const definitions = deployment({ approval: "", plain: "" });
  expect(await request(definitions)).toEqual([]);
  expect(await operatorAt("https://a.example", definitions)).toEqual(["approval", "plain"]);
  expect(await operatorAt("https://a.example", definitions)).toEqual([]);
  expect(await operatorAt("https://b.example", definitions)).toEqual(["approval", "plain"]);
});

test.each(["request", "minute"] as const)("one that is deployed later hears it at the next %s", async (occasion) => {
  const worker = await setUp();
  await worker.operatorAt("https://a.example", deployment({ plain: "" }));
  const definitions = deployment({ approval: "", plain: "" });
  expect(await worker[occasion](definitions)).toEqual(["approval", "plain"]);
  expect(worker.calls[0]?.input).toEqual({ baseUrl: "https://a.example" });
  expect(await worker[occasion](definitions)).toEqual([]);
});

test("a session that was signed out is kept until its cookie has run out, whatever the retention", async () => {
  const { db, minute } = await setUp();
  await recordSessionEnd(db, { expiresAtMs: T0 - 1, id: "lapsed" });
  await recordSessionEnd(db, { expiresAtMs: T0 + 1, id: "in date" });
  await minute(deployment({}));
  expect(await rawDb.prepare("select id from ended_sessions").raw()).toEqual([["in date"]]);
});

test("DAGs that are paused or not due cost the minute no rows", async () => {
  const { db, minute, measure } = await setUp();
  await writeHistory(db, [
    dagRecord("due", { nextTickMs: QUIET }),
    dagRecord("paused", { nextTickMs: QUIET, paused: true }),
    ...range(1_000).map((at) => dagRecord(`later-${at}`, { nextTickMs: QUIET + 1 })),
  ]);
  const definitions = deployment({});
  await minute(definitions);
  const used = await measure(() => minute(definitions));
  expect(used).toMatchObject({ result: ["due"], rowsWritten: 1 });
  expect(used.rowsRead).toBeLessThan(20);
  expect(await lastMinuteMs(db)).toBe(T0);
});

test.each([1_000, 5_000])("%i DAGs due at once stay within an invocation's limits", async (count) => {
  const { db, minute, measure, calls, sends } = await setUp();
  const ids = range(count).map((at) => String(at).padStart(100, "d"));
  await writeHistory(
    db,
    ids.map((id) => dagRecord(id, { nextTickMs: QUIET, scheduleSignature: "1" })),
  );
  const used = await measure(() => minute(deployment(Object.fromEntries(ids.map((id) => [id, "1"])))));
  expect(new Set(used.result)).toEqual(new Set(ids));
  expect(calls.length).toBeLessThanOrEqual(200);
  expect(used.calls).toBeLessThan(20);
  for (const batch of sends) {
    expect(batch.length).toBeLessThanOrEqual(100);
    expect(JSON.stringify(batch).length).toBeLessThan(256_000);
    expect(batch[0]?.tickMs).toBe(QUIET);
  }
});

test.each([false, true])("ten minutes sweep every DAG once (D1 down: %s)", async (down) => {
  const { db, minute, faults } = await setUp();
  await writeHistory(db, [dagRecord("removed")]);
  faults.down = down;
  const ids = range(25).map(String);
  const definitions = deployment(Object.fromEntries(ids.map((id) => [id, ""])));
  const visited = [];
  for (const at of range(10)) visited.push(...(await minute(definitions, QUIET + at * 60_000)));
  expect(visited.toSorted()).toEqual(["$bide", ...ids, ...(down ? [] : ["removed"])].toSorted());
});

test("what is past the retention goes, a step a minute", async () => {
  const { db, minute } = await setUp();
  const edge = T0 - DAY;
  await writeHistory(
    db,
    range(PRUNE_STEP + 6).flatMap((at) => [
      auditRecord(edge - at),
      { kind: "skippedTicks" as const, dagId: "a", firstMs: at, lastMs: edge - at, count: 1, reason: "" },
      { kind: "circuitEvent" as const, name: "c", seq: at, atMs: edge - at, event: "opened" as const, reason: "" },
    ]),
  );
  const tables = ["audit", "skipped_ticks", "circuit_events"];
  for (const left of [6, 1, 1]) {
    await minute(deployment({}));
    for (const table of tables) expect(await rawDb.prepare(`select count(*) as n from ${table}`).first("n")).toBe(left);
  }
});

test("a filling database raises one alert an incident, under one id until that gets through", async () => {
  const { minute, faults, calls, broken } = await setUp();
  async function alertsAt(megabytes: number) {
    faults.sizeBytes = megabytes * 1e6;
    await minute(deployment({}));
    return calls.filter(({ command }) => command === "raiseAlert").map(({ input }) => input.id);
  }
  expect(await alertsAt(349)).toEqual([]);
  broken.add("$bide");
  expect(await alertsAt(350)).toEqual(["storage_filling/1"]);
  broken.clear();
  expect(await alertsAt(351)).toEqual(["storage_filling/1"]);
  for (const megabytes of [360, 340, 360, 6_999]) expect(await alertsAt(megabytes)).toEqual([]);
  expect(await alertsAt(7_000)).toEqual(["storage_filling/2"]);
  expect(calls[0]?.input.message).toMatch(/7000 MB.*10 GB.*retention/);
  for (const megabytes of [8_000, 5_000]) expect(await alertsAt(megabytes)).toEqual([]);
  expect(await alertsAt(7_500)).toEqual(["storage_filling/3"]);
});

test("the heartbeat is sent only after a minute in which all went well", async () => {
  const { db, minute, faults, broken, log } = await setUp();
  const fetched = vi.spyOn(globalThis, "fetch").mockImplementation(async () => new Response("ok"));
  await writeHistory(
    db,
    ["a", "b"].map((id) => dagRecord(id, { nextTickMs: 1 })),
  );
  const definitions = deployment({}, { heartbeatUrl: () => "https://monitor.example/ping" });
  broken.add("a");
  expect(await minute(definitions)).toEqual(["a", "b"]);
  broken.clear();
  faults.down = true;
  await minute(definitions);
  expect(fetched).not.toHaveBeenCalled();
  expect(log).toHaveBeenCalledWith("error", "upkeep_failed", { duty: "schedules", error: "Error: D1 is down" });
  faults.down = false;
  await minute(definitions);
  expect(fetched.mock.calls.map(([url]) => url)).toEqual(["https://monitor.example/ping"]);
});
