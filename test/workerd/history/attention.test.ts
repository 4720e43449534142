import { expect, test } from "vitest";
import { overview as readOverview } from "../../../src/operations/deployment/overview.ts";
import type { Service } from "../../../src/operations/service.ts";
import type { HistoryRecord } from "../../../src/contract/history.ts";
import { resolveDefinitions } from "../../../src/define/scheduler/options.ts";
import { writeHistory } from "../../../src/history/writer.ts";
import { dag } from "../../../src/index.ts";
import { circuitRecord, emptyHistory, minute, range, runRecord, T0 } from "./support.ts";

const NOW_MINUTE = 10_000;
const ago = (minutes: number) => minute(NOW_MINUTE - minutes);

const dags = ["noisy", "quiet"].map((id) => {
  const flow = dag(id);
  flow.task("call", { circuitBreaker: { maxFailures: 1, key: () => "tenant" }, run: () => null });
  return flow;
});

async function overviewOf(records: HistoryRecord[]) {
  const { db, measure } = await emptyHistory();
  await writeHistory(db, records);
  const service = { definitions: resolveDefinitions({ dags }), now: () => T0 + NOW_MINUTE * 60_000 };
  const scope = { ...service, history: (query: any, ...args: unknown[]) => query(db, ...args) } as Service;
  const { result, rowsRead } = await measure(() => readOverview(scope));
  return { ...result, rowsRead };
}

const failed = (dagId: string, runSeq: number, minutesAgo: number) =>
  runRecord(runSeq, { dagId, state: runSeq % 2 ? "failed" : "degraded", endedAt: ago(minutesAgo) });

const dagIdsOf = (items: { dagId: string | null }[]) => [...new Set(items.map(({ dagId }) => dagId))];

test("a DAG that fails 60 times does not hide one that failed once", async () => {
  const overview = await overviewOf([failed("quiet", 1, 600), ...range(60).map((at) => failed("noisy", at + 2, at))]);
  expect(overview.failedDags).toEqual([
    { dagId: "noisy", runs: 60 },
    { dagId: "quiet", runs: 1 },
  ]);
  expect(overview.totals.failedRuns).toBe(61);
  expect(overview.failedRuns.map(({ endedAt }) => endedAt)).toEqual([...range(49), 600].map(ago));
});

test("a failure counts by when it ended, and older runs are not read", async () => {
  const old = range(2_000).map((at) => failed("noisy", at + 2, 24 * 60 + 1));
  const overview = await overviewOf([failed("quiet", 1, 5), ...old]);
  expect(overview).toMatchObject({ failedRuns: [{ dagId: "quiet" }], failedDags: [{ dagId: "quiet", runs: 1 }] });
  expect(overview.rowsRead).toBeLessThan(50);
});

test("every DAG is listed, also past the length of a list", async () => {
  const overview = await overviewOf(range(140).map((at) => failed(`dag-${at % 70}`, at, at)));
  expect(overview.failedRuns.map(({ dagId }) => dagId)).toEqual(range(70).map((at) => `dag-${at}`));
});

test("nor do many late runs, long waits or open circuits hide another DAG's", async () => {
  const stuck = (dagId: string, runSeq: number, waitedMinutes: number) =>
    runRecord(
      runSeq,
      { dagId, state: "running", endedAt: null, late: true },
      { longestWait: { taskId: "call", since: ago(waitedMinutes), reason: "Waits" } as any },
    );
  const open = (name: string) => circuitRecord(`task/${name}`, { atMs: T0, reason: "Down" } as any);
  const overview = await overviewOf([
    stuck("quiet", 1, 20),
    runRecord(2, { dagId: "finished", late: true }),
    ...range(60).map((at) => stuck("noisy", at + 2, 100 + at)),
    ...range(60).flatMap((at) => [open(`gone/call/${at}`), open(`noisy/call/${at}`)]),
    open("quiet/call/1"),
  ]);
  for (const list of [overview.lateRuns, overview.longWaits, overview.openCircuits]) {
    expect([list.length, dagIdsOf(list)]).toEqual([50, ["noisy", "quiet"]]);
  }
  expect(overview.totals).toEqual({ failedRuns: 0, lateRuns: 61, longWaits: 61, openCircuits: 61 });
  expect(overview.longWaits[0]?.since).toBe(ago(159));
});
