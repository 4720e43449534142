import { beforeAll, expect, test } from "vitest";
import {
  countUnfinishedRuns,
  countUnfinishedTasks,
  listRuns,
  recentRuns,
  type RunQuery,
} from "../../../src/history/queries/runs.ts";
import { writeHistory } from "../../../src/history/writer.ts";
import { allPages, emptyHistory, inListOrder, minute, range, runRecord, T0 } from "./support.ts";

const RUNS = 20_000;
const states = { 0: "failed", 1: "degraded", 2: "running", 3: "queued" } as const;

// One large DAG and one small. Runs share logical dates in threes, so that pages end inside ties.
const records = range(RUNS).map((seq) => {
  const state = states[(seq % 23) as 0] ?? "success";
  const summary = {
    dagId: seq % 50 === 7 ? "small" : "large",
    logicalDate: minute(Math.floor(seq / 3)),
    state,
  };
  return runRecord(seq, summary);
});

const newestFirst = records.toSorted(inListOrder);

function expected(query: Partial<RunQuery>) {
  const { fromMs = -Infinity, toMs = Infinity } = query;
  return newestFirst
    .map(({ summary }) => summary)
    .filter((run) => (query.dagId ?? run.dagId) === run.dagId)
    .filter((run) => query.states?.includes(run.state) ?? true)
    .filter((run) => Date.parse(run.logicalDate) >= fromMs && Date.parse(run.logicalDate) <= toMs)
    .map((run) => run.runId);
}

let history: Awaited<ReturnType<typeof emptyHistory>>;
beforeAll(async () => {
  history = await emptyHistory();
  await writeHistory(history.db, records);
});

const dates = { fromMs: T0 + 1_000 * 60_000, toMs: T0 + 4_000 * 60_000 };
const filters: Partial<RunQuery>[] = [
  {},
  dates,
  { states: ["success"] },
  { states: ["failed"] },
  { states: ["failed"], ...dates },
  { states: ["failed", "degraded"] },
  { states: ["failed", "degraded"], ...dates },
  { states: ["cancelled"] },
];
const queries = filters.flatMap((filter) => [filter, { ...filter, dagId: "large" }, { ...filter, dagId: "small" }]);

test.each(queries)("%j reads rows in proportion to the page, wherever it starts", async (query) => {
  const { db, measure } = history;
  const all = expected(query);
  const skip = Math.floor(all.length / 20);
  const deep = skip > 0 ? (await listRuns(db, { ...query, limit: skip })).nextCursor! : undefined;
  for (const [cursor, start] of [
    [undefined, 0],
    [deep, skip],
  ] as const) {
    const { result, rowsRead } = await measure(() => listRuns(db, { ...query, cursor, limit: 10 }));
    expect(result.items.map((run) => run.runId)).toEqual(all.slice(start, start + 10));
    // With no index across DAGs, a run also passes through the queue that merges their lists.
    const isMerged = !query.dagId && (query.states?.includes("success") ?? true);
    expect(rowsRead).toBeLessThan(isMerged ? 130 : 80);
  }
});

test("pages join up with no run left out or given twice", async () => {
  const query = { toMs: T0 + 100 * 60_000 };
  const runs = await allPages((cursor) => listRuns(history.db, { ...query, cursor, limit: 7 }));
  expect(runs.map((run) => run.runId)).toEqual(expected(query));
});

test("a bound after the year 9999 is no bound", async () => {
  expect((await listRuns(history.db, { toMs: 8e15, limit: 1 })).items).toHaveLength(1);
});

test("the recent runs of 1,000 DAGs take one call", async () => {
  const dagIds = ["large", "small", ...range(998).map(String)];
  const { result, calls, rowsRead } = await history.measure(() => recentRuns(history.db, dagIds, 10));
  expect(result.get("small")?.map((run) => run.runId)).toEqual(expected({ dagId: "small" }).slice(0, 10));
  expect(result.get("0")).toEqual([]);
  expect(calls).toBe(1);
  expect(rowsRead).toBeLessThan(3_000);
});

test("unfinished runs are counted by DAG and state", async () => {
  const counts = await countUnfinishedRuns(history.db);
  expect(counts).toHaveLength(4);
  for (const { dagId, state, runs } of counts) expect(runs).toBe(expected({ dagId, states: [state] }).length);
});

test("the tasks of running runs are counted by DAG and state", async () => {
  expect(await countUnfinishedTasks(history.db)).toEqual(
    ["large", "small"].map((dagId) => ({
      dagId,
      state: "success",
      tasks: 5 * expected({ dagId, states: ["running"] }).length,
    })),
  );
});
