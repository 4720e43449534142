/// <reference types="vite/client" />
import { expect, test } from "vitest";
import manual from "../../../docs/history.md?raw";
import type { HistoryRecord } from "../../../src/contract/history.ts";
import { listLogs } from "../../../src/history/queries/instances.ts";
import { listGridRows, listRuns } from "../../../src/history/queries/runs.ts";
import { writeHistory } from "../../../src/history/writer.ts";
import {
  auditRecord,
  circuitRecord,
  dagRecord,
  emptyHistory,
  instance,
  logRecord,
  minute,
  pageRecord,
  range,
  rawDb,
  rescheduleRecord,
  runRecord,
  T0,
  tryRecord,
} from "./support.ts";

const wholeRun = (seq: number) => [
  runRecord(seq),
  pageRecord(seq),
  tryRecord(1, seq),
  rescheduleRecord(1, seq),
  logRecord(1, 0, ["hi"], seq),
];
const select = async (text: string) => (await rawDb.prepare(text).all()).results;

test("a successful five-task run costs three rows, and any number of runs one call", async () => {
  const { db, measure } = await emptyHistory();
  const used = await measure(() =>
    writeHistory(
      db,
      range(200).flatMap((seq) => [runRecord(seq), pageRecord(seq)]),
    ),
  );
  expect(used).toMatchObject({ rowsWritten: 600, calls: 1, statements: 2 });
});

const tenant = { key: "acme", labels: { tenant: "acme", 'a "b"': "c:d, e" } };

test("a key costs one row and so does each label, once, and they go with their run", async () => {
  const { db, measure } = await emptyHistory();
  const written = async (record: HistoryRecord) => (await measure(() => writeHistory(db, [record]))).rowsWritten;
  expect([await written(runRecord(1)), await written(runRecord(2, tenant))]).toEqual([2, 5]);
  await writeHistory(
    db,
    range(300).map((at) => runRecord(at + 3, tenant)),
  );
  const again = await measure(() => writeHistory(db, [runRecord(2, tenant, { version: 2 })]));
  expect(again.rowsWritten).toBe(1);
  expect(again.rowsRead).toBeLessThan(20);

  const deleted = await measure(() =>
    writeHistory(db, [{ kind: "deleteRun", dagId: "etl", runSeq: 2, logicalDate: minute(2) }]),
  );
  expect(deleted.rowsRead).toBeLessThan(50);
  expect(await select("select min(run_seq) as first, count(*) as left from run_labels")).toEqual([
    { first: 3, left: 600 },
  ]);
});

test("a run is found by a key and labels that came after its first record", async () => {
  const { db } = await emptyHistory();
  const [first, later] = [runRecord(1, { state: "failed" }), runRecord(1, tenant, { version: 2 })];
  for (const record of [first, later, first]) await writeHistory(db, [record]);
  for (const filter of [{ key: "acme" }, { search: "ac" }, { labels: ['a "b":c:d, e'] }]) {
    expect((await listRuns(db, { ...filter, limit: 9 })).items).toMatchObject([later.summary]);
  }
});

test("a record that older code left in an outbox reads with the defaults", async () => {
  const { db } = await emptyHistory();
  await writeHistory(db, [runRecord(1, { key: "", priority: undefined, labels: undefined, runAt: undefined })]);
  expect((await listRuns(db, { limit: 9 })).items).toEqual([{ ...runRecord(1).summary, longestWait: null }]);
});

test("a batch written again writes nothing", async () => {
  const { db, measure } = await emptyHistory();
  const records: HistoryRecord[] = [
    ...wholeRun(1),
    dagRecord("etl"),
    auditRecord(T0),
    circuitRecord("task/etl/a"),
    { kind: "skippedTicks", dagId: "etl", firstMs: 1, lastMs: 2, count: 2, reason: "paused" },
    { kind: "circuitEvent", name: "task/etl/a", seq: 1, atMs: T0, event: "opened", reason: "2 failures" },
  ];
  expect((await measure(() => writeHistory(db, records))).rowsWritten).toBeGreaterThan(records.length);
  expect((await measure(() => writeHistory(db, records))).rowsWritten).toBe(0);
});

test("the highest version wins in any order, within a batch and across batches", async () => {
  const { db } = await emptyHistory();
  const [old, newer] = [runRecord(1, { state: "running" }), runRecord(1, { state: "failed" }, { version: 2 })];
  await writeHistory(db, [old, newer, old]);
  await writeHistory(db, [old]);
  expect((await listRuns(db, { limit: 9 })).items).toMatchObject([{ state: "failed" }]);
});

test("every field of a run comes back, and text stays text", async () => {
  const { db } = await emptyHistory();
  const text = `'); drop table runs; -- "é" \\ \n 😀`;
  const longestWait = { taskId: "a", since: minute(1), reason: text };
  const record = runRecord(
    1,
    {
      runId: "007",
      note: text,
      key: '{"a": 1}',
      backfillId: "null",
      late: true,
      priority: -1.5,
      labels: { 7: "007", text },
      runAt: minute(9),
    },
    { longestWait },
  );
  await writeHistory(db, [record]);
  expect((await listGridRows(db, { dagId: "etl", limit: 1 })).items).toEqual([
    { run: { ...record.summary, longestWait }, graphId: 1, taskStates: "ggggg" },
  ]);
});

test("a deletion follows the rest of its batch, and takes only its own run", async () => {
  const { db, measure } = await emptyHistory();
  await writeHistory(
    db,
    range(300).flatMap((at) => wholeRun(at + 2)),
  );
  const deletion = { kind: "deleteRun" as const, dagId: "etl", runSeq: 1, logicalDate: minute(1) };
  const used = await measure(() => writeHistory(db, [deletion, ...wholeRun(1)]));
  expect(used.rowsRead).toBeLessThan(50);
  for (const table of ["runs", "instance_pages", "replaced_tries", "reschedules", "log_chunks"]) {
    expect(await select(`select min(run_seq) as first, count(*) as left from ${table}`)).toEqual([
      { first: 2, left: 300 },
    ]);
  }
});

test("a batch of several MB stays under D1's 2 MB a value", async () => {
  const { db, measure } = await emptyHistory();
  const line = "€".repeat(80_000);
  const used = await measure(() =>
    writeHistory(
      db,
      range(20).map((part) => logRecord(1, part, [line])),
    ),
  );
  expect(used).toMatchObject({ calls: 1, rowsWritten: 20 });
  expect(used.longestParameter).toBeLessThan(2_000_000);
  expect((await listLogs(db, { ...instance, limit: 1 })).items[0]?.message).toBe(line);
});

test("the views give a row an instance, and a row a try", async () => {
  const { db } = await emptyHistory();
  const instances = [
    { taskId: "a", mapIndex: -1, state: "success" as const, tryNumber: 2, startedAtMs: T0 + 1, endedAtMs: T0 + 999 },
    { taskId: "b", mapIndex: -1, state: "pending" as const, tryNumber: 0 },
    { taskId: "c", mapIndex: -1, state: "up_for_retry" as const, tryNumber: 1 },
  ];
  await writeHistory(db, [pageRecord(1, { instances }), tryRecord(1), { ...tryRecord(1), taskId: "c" }]);
  expect(await select("select * from task_instances")).toMatchObject([
    { run_id: "run-1", task_id: "a", started_at: "2027-01-01T00:00:00.001Z", ended_at: "2027-01-01T00:00:00.999Z" },
    { task_id: "b", state: "pending", started_at: null },
    { task_id: "c" },
  ]);
  expect(await select("select run_id, task_id, try_number, state from tries order by 2, 3")).toEqual([
    { run_id: "run-1", task_id: "a", try_number: 1, state: "failed" },
    { run_id: "run-1", task_id: "a", try_number: 2, state: "success" },
    { run_id: "run-1", task_id: "c", try_number: 1, state: "failed" },
  ]);
});

test("the queries in the manual work", async () => {
  const { db } = await emptyHistory();
  const dagId = "billing";
  const instances = [
    { taskId: "a", mapIndex: -1, state: "success" as const, tryNumber: 2, startedAtMs: T0, endedAtMs: T0 + 7_000 },
  ];
  const run = runRecord(1, { dagId, logicalDate: new Date().toISOString() });
  await writeHistory(db, [run, pageRecord(1, { dagId, instances }), { ...tryRecord(1), dagId }]);
  const queries = [...manual.matchAll(/```sql\n(.*?)```/gs)].map(([, query]) => select(query!));
  expect(await Promise.all(queries)).toEqual([
    [{ task_id: "a", message: "no", tries: 1 }],
    [{ task_id: "a", seconds: 7 }],
  ]);
});
