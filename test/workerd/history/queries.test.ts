import { expect, test } from "vitest";
import { listAudit } from "../../../src/history/queries/audit.ts";
import {
  circuitsNamed,
  countOpenCircuits,
  listCircuitEvents,
  listCircuits,
  type CircuitQuery,
} from "../../../src/history/queries/circuits.ts";
import { dagStatuses, listSkippedTicks } from "../../../src/history/queries/dags.ts";
import { listLogs, listReschedules, listTries, runTimeline } from "../../../src/history/queries/instances.ts";
import { listRuns } from "../../../src/history/queries/runs.ts";
import { writeHistory } from "../../../src/history/writer.ts";
import {
  allPages,
  auditRecord,
  circuitRecord,
  dagRecord,
  emptyHistory,
  instance,
  logRecord,
  minute,
  range,
  rescheduleRecord,
  runRecord,
  T0,
  tryRecord,
} from "./support.ts";

test.each([1, 2, 3, 4])("tries end with the latest one, once, in pages of %i", async (limit) => {
  const { db } = await emptyHistory();
  await writeHistory(db, [tryRecord(2), tryRecord(1), tryRecord(1, 2)]);
  const views = [1, 2, 3].map((tryNumber) => tryRecord(tryNumber).view);
  const withLatest = (at: number) => allPages((cursor) => listTries(db, { ...instance, limit, cursor }, views[at]!));
  expect(await withLatest(2)).toEqual(views);
  expect(await withLatest(1)).toEqual(views.slice(0, 2));
});

test("reschedules come in order, for an instance and for a whole run", async () => {
  const { db } = await emptyHistory();
  const records = [2, 9, 10].map((token) => rescheduleRecord(token));
  await writeHistory(db, [...records.toReversed(), rescheduleRecord(1, 2), tryRecord(1)]);
  const views = records.map(({ view }) => view);
  expect(await allPages((cursor) => listReschedules(db, { ...instance, limit: 2, cursor }))).toEqual(views);
  const ref = { taskId: "a", mapIndex: -1 };
  expect(await runTimeline(db, { ...instance, limit: 2 })).toEqual({
    tries: [{ ...ref, ...tryRecord(1).view }],
    reschedules: views.slice(0, 2).map((view) => ({ ...ref, ...view })),
    truncated: true,
  });
});

test("logs page by line, and can be followed from before the first", async () => {
  const { db } = await emptyHistory();
  const read = (cursor?: string, limit = 100) => listLogs(db, { ...instance, cursor, limit });
  const messages = (items: { message: string }[]) => items.map(({ message }) => message).join("");
  const empty = await read();
  await writeHistory(db, [logRecord(1, 1, ["m"]), logRecord(1, 0, "abcdefghijkl".split(""))]);
  const first = await read(empty.followCursor);
  expect(first.items[0]).toEqual({ at: minute(0), level: "info", message: "a", tryNumber: 1 });
  expect(await read(first.followCursor)).toEqual({ items: [], nextCursor: null, followCursor: first.followCursor });
  await writeHistory(db, [logRecord(2, 0, ["n", "o"])]);
  expect(messages((await read(first.followCursor)).items)).toBe("no");
  expect(messages(await allPages((cursor) => read(cursor, 5)))).toBe("abcdefghijklmno");
  expect(messages((await listLogs(db, { ...instance, tryNumber: 2, limit: 9 })).items)).toBe("no");
});

test("a page from the middle of a long log reads only its own chunks", async () => {
  const { db, measure } = await emptyHistory();
  await writeHistory(
    db,
    range(1_000).map((part) => logRecord(1, part, ["a", "b", "c"])),
  );
  const { followCursor: cursor } = await listLogs(db, { ...instance, limit: 1_000 });
  expect((await measure(() => listLogs(db, { ...instance, limit: 10, cursor }))).rowsRead).toBeLessThan(60);
});

test("circuits by DAG, by name and by their state now", async () => {
  const { db } = await emptyHistory();
  const open = { atMs: T0, reason: "down" };
  await writeHistory(db, [
    circuitRecord("shared/api", open),
    circuitRecord("task/etl/a", open),
    circuitRecord("task/etl/a", undefined, 2),
    circuitRecord("task/etl/b/tenant", { ...open, resetAfterMs: T0 + 10 }),
    circuitRecord("task/etl2/a", { ...open, resetAfterMs: T0 + 11 }),
  ]);
  const names = async (query: Partial<CircuitQuery>) =>
    (await allPages((cursor) => listCircuits(db, { limit: 1, nowMs: T0 + 10, cursor, ...query }))).map(
      ({ name }) => name,
    );
  expect(await names({})).toHaveLength(4);
  expect(await names({ dagId: "etl" })).toEqual(["task/etl/a", "task/etl/b/tenant"]);
  expect(await names({ states: ["open"] })).toEqual(["shared/api", "task/etl2/a"]);
  expect(await names({ states: ["half_open", "closed"] })).toEqual(["task/etl/a", "task/etl/b/tenant"]);
  expect(await countOpenCircuits(db)).toBe(3);
  expect(await circuitsNamed(db, ["shared/api", ...range(500).map(String)])).toEqual([
    { name: "shared/api", snapshot: circuitRecord("", open).snapshot },
  ]);
});

test("open circuits, and one DAG's audit trail, are found without reading the rest", async () => {
  const { db, measure } = await emptyHistory();
  await writeHistory(db, [
    ...range(1_000).flatMap((at) => [circuitRecord(`task/a/t/${at}`), auditRecord(T0 + at, { dagId: "other" })]),
    circuitRecord("task/b/t", { atMs: T0, reason: "down" }),
    auditRecord(1, { dagId: "etl", runId: "r" }),
  ]);
  for (const list of [
    () => listCircuits(db, { limit: 10, nowMs: T0, states: ["open", "half_open"] }),
    () => listCircuits(db, { limit: 10, nowMs: T0, dagId: "b" }),
    () => listAudit(db, { limit: 10, dagId: "etl" }),
  ]) {
    const { result, rowsRead } = await measure<{ items: unknown[] }>(list);
    expect(result.items).toHaveLength(1);
    expect(rowsRead).toBeLessThan(10);
  }
});

test("audit entries, circuit events and skipped ticks come newest first", async () => {
  const { db } = await emptyHistory();
  const ticks = { kind: "skippedTicks" as const, dagId: "etl", reason: "paused" };
  await writeHistory(db, [
    ...range(3).flatMap((at) => [
      auditRecord(T0, { id: `é${at}` }),
      { kind: "circuitEvent" as const, name: "c", seq: at, atMs: T0, event: "opened" as const, reason: `${at}` },
      { ...ticks, firstMs: T0 + at, lastMs: T0 + at, count: 1 },
    ]),
    { ...ticks, firstMs: T0, lastMs: T0 + 60_000, count: 2 },
  ]);
  expect(await allPages((cursor) => listAudit(db, { limit: 2, cursor }))).toMatchObject([
    { id: "é2", at: minute(0) },
    { id: "é1" },
    { id: "é0" },
  ]);
  expect(await allPages((cursor) => listCircuitEvents(db, { name: "c", limit: 2, cursor }))).toMatchObject([
    { reason: "2" },
    { reason: "1" },
    { reason: "0" },
  ]);
  expect(await allPages((cursor) => listSkippedTicks(db, { dagId: "etl", limit: 2, cursor }))).toMatchObject([
    { count: 1 },
    { count: 1 },
    { first: minute(0), last: minute(1), count: 2 },
  ]);
});

test("statuses are of every DAG but the system's own, or of those named", async () => {
  const { db } = await emptyHistory();
  await writeHistory(db, [dagRecord("$bide"), dagRecord("a", { paused: true }), dagRecord("b")]);
  expect([...(await dagStatuses(db)).keys()]).toEqual(["a", "b"]);
  expect([...(await dagStatuses(db, ["a", "c"]))]).toEqual([["a", dagRecord("a", { paused: true }).status]]);
});

test("a cursor that is damaged, or from another list, is refused", async () => {
  const { db } = await emptyHistory();
  await writeHistory(db, [runRecord(1), runRecord(2), auditRecord(1), auditRecord(2)]);
  const ofRuns = (await listRuns(db, { limit: 1 })).nextCursor!;
  const ofAudit = (await listAudit(db, { limit: 1 })).nextCursor!;
  for (const cursor of ["", "!", "é", btoa("{}"), btoa('["runs",null,1,1]'), ofRuns.slice(0, -3), ofAudit]) {
    await expect(listRuns(db, { limit: 1, cursor })).rejects.toMatchObject({ name: "Refusal", kind: "invalid" });
  }
});
