import { beforeAll, expect, test } from "vitest";
import { limits } from "../../../src/contract/limits.ts";
import type { RunSummary } from "../../../src/contract/views/run.ts";
import { listRuns, type RunQuery } from "../../../src/history/queries/runs.ts";
import { writeHistory } from "../../../src/history/writer.ts";
import { allPages, emptyHistory, inListOrder, minute, range, runRecord, T0 } from "./support.ts";

type Filter = Omit<RunQuery, "limit">;

const RUNS = 40_000;
const PAGE = 10;
const states = { 0: "failed", 1: "degraded", 2: "running" } as const;
const manyLabels = Object.fromEntries(range(limits.labelsPerRun).map((at) => [`name${at}`, "x"]));

// Half of the runs are a webhook's, and have one key and one label. Runs share logical dates in threes.
function summaryOf(seq: number): Partial<RunSummary> {
  const common = { logicalDate: minute(Math.floor(seq / 3)), state: states[(seq % 23) as 0] ?? "success" };
  const hash = (Math.imul(seq, 2_654_435_761) >>> 0).toString(16).padStart(8, "0");
  if (seq === 101) return { ...common, dagId: "sync", runId: "Order_7%", key: "order_7%", labels: manyLabels };
  if (seq % 2 === 0) {
    const labels = { tenant: "acme", shard: String(seq % 1_000) };
    return { ...common, dagId: "hooks", runId: `webhook__${hash}`, key: "Acme", labels };
  }
  if (seq % 50 === 7) return { ...common, dagId: "small", runId: `scheduled__${common.logicalDate}`, key: "acme" };
  const runId = seq < 3_000 ? `import-${seq}` : `manual__${hash}`;
  return { ...common, dagId: "sync", runId, key: `tenant-${seq % 999}`, labels: { tenant: `t${seq % 999}` } };
}

const records = range(RUNS).map((seq) => runRecord(seq, summaryOf(seq)));
const newestFirst = records.toSorted(inListOrder);

function expected({ dagId, search = "", key, labels = [], fromMs = -Infinity, toMs = Infinity, ...filter }: Filter) {
  const texts = (run: RunSummary) => [run.runId, run.runId.replace(/^[a-z]+__/, ""), run.key ?? ""];
  return newestFirst
    .map(({ summary }) => summary)
    .filter((run) => (dagId ?? run.dagId) === run.dagId && (key ?? run.key) === run.key)
    .filter((run) => texts(run).some((text) => text.toLowerCase().startsWith(search.toLowerCase())))
    .filter((run) => labels.every((label) => Object.entries(run.labels).some((own) => own.join(":") === label)))
    .filter((run) => filter.states?.includes(run.state) ?? true)
    .filter((run) => Date.parse(run.logicalDate) >= fromMs && Date.parse(run.logicalDate) <= toMs)
    .map((run) => run.runId);
}

let history: Awaited<ReturnType<typeof emptyHistory>>;
beforeAll(async () => {
  history = await emptyHistory();
  await writeHistory(history.db, records);
});

const dates = { fromMs: T0 + 1_000 * 60_000, toMs: T0 + 9_000 * 60_000 };
const oneId = records[20_001]!.summary.runId;

/** Each with the most rows that a page may read, and whether any run matches. */
const filters: [Filter, number, boolean][] = [
  [{ labels: ["tenant:acme"] }, 150, true],
  [{ labels: ["tenant:acme"], ...dates }, 150, true],
  [{ labels: ["tenant:t5"] }, 150, true],
  [{ labels: ["tenant:Acme"] }, 50, false],
  [{ key: "Acme" }, 150, true],
  [{ key: "tenant-5" }, 150, true],
  [{ key: "tenant" }, 50, false],
  [{ search: oneId }, 250, true],
  [{ search: oneId.slice(8, 14).toUpperCase() }, 250, true],
  [{ search: "order_7%" }, 250, true],
  [{ search: "order_%" }, 250, false],
  [{ search: "nothing" }, 250, false],
  [{ search: "tenant-998" }, 400, true],
  [{ search: "2027-01-02T01" }, 400, true],
  [{ search: "webhook__" }, 6_000, true],
  [{ search: "man" }, 6_000, true],
  [{ search: "ac" }, 6_000, true],
  [{ search: "ac", ...dates }, 6_000, true],
  [{ search: "import" }, 20_000, true],
  [{ search: "webhook", toMs: T0 - 1 }, 2_000, false],
  [{ labels: ["tenant:acme", "shard:8"] }, 4_000, true],
  [{ labels: ["tenant:acme", "shard:9"] }, 4_000, false],
  [{ labels: ["tenant:acme"], states: ["failed", "running"] }, 6_000, true],
  [{ labels: ["tenant:acme"], states: ["cancelled"] }, 4_000, false],
  [{ labels: ["tenant:acme"], states: ["success"], key: "Acme", search: "webh" }, 8_000, true],
  [{ labels: ["tenant:t5"], search: "manual" }, 1_000, true],
  [{ labels: ["tenant:acme"], search: "order" }, 4_000, false],
  [{ labels: Object.keys(manyLabels).map((name) => `${name}:x`), search: "o", key: "order_7%" }, 250, true],
];

test.each(filters)("%j reads at most %i rows, in any DAG and on any page", async (filter, most, hasMatch) => {
  const { db, measure } = history;
  expect(expected(filter).length > 0).toBe(hasMatch);
  for (const dagId of [undefined, "hooks", "sync", "small"]) {
    const query = { ...filter, dagId };
    const all = expected(query);
    const skip = Math.min(500, Math.floor(all.length / 2));
    const deep = skip > 0 ? (await listRuns(db, { ...query, limit: skip })).nextCursor! : undefined;
    for (const [cursor, start] of [
      [undefined, 0],
      [deep, skip],
    ] as const) {
      const { result, rowsRead } = await measure(() => listRuns(db, { ...query, cursor, limit: PAGE }));
      expect(result.items.map((run) => run.runId)).toEqual(all.slice(start, start + PAGE));
      expect(result.nextCursor !== null).toBe(all.length > start + PAGE);
      expect.soft(rowsRead, `in ${dagId}, from ${start}`).toBeLessThanOrEqual(most);
    }
  }
});

test.each<Filter>([{ search: "a" }, { search: "import" }, { key: "acme" }, { search: "ac", states: ["failed"] }])(
  "the pages of %j join up with no run left out or given twice",
  async (filter) => {
    const query = { ...filter, toMs: T0 + 1_500 * 60_000 };
    const runs = await allPages((cursor) => listRuns(history.db, { ...query, cursor, limit: 97 }));
    expect(runs.map((run) => run.runId)).toEqual(expected(query));
  },
);

test("every filter at once stays within D1's 100 parameters", async () => {
  const labels = Object.keys(manyLabels).map((name) => `${name}:x`);
  const all = ["queued", "running", "failed", "degraded", "cancelled"] as const;
  const query = { dagId: "sync", labels, search: "zzz", key: "Acme", states: [...all], ...dates, limit: 1 };
  expect((await listRuns(history.db, query)).items).toEqual([]);
});
