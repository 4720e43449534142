import { env } from "cloudflare:workers";
import type { HistoryRecord, RunRecord } from "../../../src/contract/history.ts";
import type { Page } from "../../../src/contract/views/common.ts";
import type { RunSummary } from "../../../src/contract/views/run.ts";
import { ensureMigrated } from "../../../src/history/migrate.ts";

export const T0 = Date.parse("2027-01-01T00:00:00Z");
export const minute = (count: number) => new Date(T0 + count * 60_000).toISOString();

export const rawDb = (env as { BIDE_DB: D1Database }).BIDE_DB;

export async function dropEverything() {
  const { results } = await rawDb
    .prepare(
      "select type, name from sqlite_master where type in ('table', 'view') and name not glob '_cf*' and name not glob 'sqlite*'",
    )
    .all<{ type: string; name: string }>();
  for (const { type, name } of results) await rawDb.exec(`drop ${type} ${name}`);
}

/** A handle of its own on the database, as another isolate would have, which counts what D1 would bill and limit. */
export function meteredDb() {
  const used = { calls: 0, rowsRead: 0, rowsWritten: 0, statements: 0, longestParameter: 0 };
  const faults = { down: false, sizeBytes: undefined as number | undefined };
  async function call(statements: D1PreparedStatement[]) {
    if (faults.down) throw new Error("D1 is down");
    const results = await rawDb.batch(statements);
    used.calls++;
    used.statements += statements.length;
    for (const { meta } of results) {
      used.rowsRead += meta.rows_read;
      used.rowsWritten += meta.rows_written;
      meta.size_after = faults.sizeBytes ?? meta.size_after;
    }
    return results;
  }
  const wrap = (real: D1PreparedStatement) => ({
    real,
    bind(...values: unknown[]) {
      const sizes = values.map((value) => new TextEncoder().encode(String(value)).length);
      used.longestParameter = Math.max(used.longestParameter, ...sizes);
      return wrap(real.bind(...values));
    },
    run: async () => (await call([real]))[0],
    all: async () => (await call([real]))[0],
    // `raw` reports no counts. Only reads use it, so running it twice is harmless.
    raw: () => call([real]).then(() => real.raw()),
  });
  const db = {
    prepare: (text: string) => wrap(rawDb.prepare(text)),
    batch: (statements: { real: D1PreparedStatement }[]) => call(statements.map(({ real }) => real)),
  } as unknown as D1Database;

  async function measure<Result>(action: () => Promise<Result>) {
    Object.assign(used, { calls: 0, rowsRead: 0, rowsWritten: 0, statements: 0, longestParameter: 0 });
    const result = await action();
    return { ...used, result };
  }
  return { db, faults, measure };
}

export async function emptyHistory() {
  await dropEverything();
  const metered = meteredDb();
  await ensureMigrated(metered.db);
  return metered;
}

export async function allPages<Item>(list: (cursor: string | undefined) => Promise<Page<Item>>) {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await list(cursor);
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return items;
}

export function runRecord(runSeq: number, summary: Partial<RunSummary> = {}, rest: Partial<RunRecord> = {}): RunRecord {
  return {
    kind: "run",
    dagId: summary.dagId ?? "etl",
    runSeq,
    version: 1,
    graphId: 1,
    taskStates: "ggggg",
    longestWait: null,
    summary: {
      dagId: "etl",
      runId: `run-${runSeq}`,
      state: "success",
      trigger: "api",
      triggeredBy: "operator",
      logicalDate: minute(runSeq),
      dataInterval: { start: minute(runSeq - 1), end: minute(runSeq) },
      createdAt: minute(runSeq),
      startedAt: minute(runSeq),
      endedAt: minute(runSeq + 1),
      idleMs: 0,
      note: null,
      key: null,
      priority: 0,
      labels: {},
      runAt: null,
      backfillId: null,
      late: false,
      taskCounts: { success: 5 },
      ...summary,
    },
    ...rest,
  };
}

type RecordOf<Kind> = Extract<HistoryRecord, { kind: Kind }>;

export const instance = { dagId: "etl", runSeq: 1, taskId: "a", mapIndex: -1 };

export function pageRecord(runSeq: number, rest: Partial<RecordOf<"instances">> = {}): RecordOf<"instances"> {
  const instances = ["a", "b", "c", "d", "e"].map((taskId) => ({
    taskId,
    mapIndex: -1,
    state: "success" as const,
    tryNumber: 1,
  }));
  return { kind: "instances", dagId: "etl", runSeq, runId: `run-${runSeq}`, page: 0, version: 1, instances, ...rest };
}

export function tryRecord(tryNumber: number, runSeq = 1): RecordOf<"try"> {
  const error = { name: "Error", message: "no" };
  const times = { startedAt: minute(1), endedAt: minute(2) };
  const view = {
    tryNumber,
    state: "failed" as const,
    ...times,
    rescheduleCount: 2,
    retryReason: "why",
    error,
    ranOn: "queue",
  };
  return { kind: "try", ...instance, runSeq, view };
}

export function rescheduleRecord(token: number, runSeq = 1): RecordOf<"reschedule"> {
  const times = { startedAt: minute(1), rescheduledAt: minute(2), wakeAt: minute(3), timeoutAt: null };
  const view = { tryNumber: 1, source: "policy" as const, count: token, reason: "busy", maxReschedules: 9, ...times };
  return { kind: "reschedule", ...instance, runSeq, token, view };
}

export function logRecord(token: number, part: number, messages: string[], runSeq = 1): RecordOf<"log"> {
  return {
    kind: "log",
    ...instance,
    runSeq,
    token,
    part,
    tryNumber: token,
    lines: messages.map((text) => [T0, "info", text]),
  };
}

export function dagRecord(
  dagId: string,
  status: Partial<RecordOf<"dag">["status"]> = {},
  version = 1,
): RecordOf<"dag"> {
  const idle = { paused: false, pausedReason: null, nextTickMs: null, scheduleSignature: "" };
  const figures = { finishedRuns: {}, finishedTasks: {}, queueDelayMs: 0, historyLagMs: 0 };
  return { kind: "dag", dagId, version, status: { ...idle, ...figures, ...status } };
}

export function circuitRecord(
  name: string,
  open?: RecordOf<"circuit">["snapshot"]["open"],
  version = 1,
): RecordOf<"circuit"> {
  const spec = { maxFailures: 2, whenOpen: "skip" as const, maxWaitMs: 1, countRetries: false, split: false };
  return { kind: "circuit", name, version, snapshot: { spec, failuresMs: [], waiting: 0, ...(open && { open }) } };
}

export function auditRecord(atMs: number, rest: Partial<RecordOf<"audit">> = {}): RecordOf<"audit"> {
  return { kind: "audit", id: `id-${atMs}`, atMs, actor: "operator", action: "run.cancel", detail: "", ...rest };
}

export const range = (length: number) => Array.from({ length }, (_, at) => at);

export const inListOrder = (a: ReturnType<typeof runRecord>, b: ReturnType<typeof runRecord>) =>
  b.summary.logicalDate.localeCompare(a.summary.logicalDate) || b.dagId.localeCompare(a.dagId) || b.runSeq - a.runSeq;
