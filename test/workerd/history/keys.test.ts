import { expect, test } from "vitest";
import type { RunSummary } from "../../../src/contract/views/run.ts";
import { listKeyQueues } from "../../../src/history/queries/keys.ts";
import { writeHistory } from "../../../src/history/writer.ts";
import { allPages, emptyHistory, minute, range, runRecord, T0 } from "./support.ts";

test("keys are listed by their queued runs, and finished runs are not read", async () => {
  const { db, measure } = await emptyHistory();
  const runs: Partial<RunSummary>[] = [
    { key: "b", state: "running" },
    { key: "b", state: "queued" },
    { key: "b", state: "queued" },
    { key: "due", state: "queued", runAt: minute(6) },
    { key: "not yet", state: "queued", runAt: minute(99) },
    { key: "a", state: "running" },
    { key: null, state: "queued" },
    { key: "elsewhere", state: "queued", dagId: "other" },
    ...range(1_000).map((at) => ({ key: "a", state: at % 2 ? ("failed" as const) : ("success" as const) })),
  ];
  await writeHistory(
    db,
    runs.map((run, seq) => runRecord(seq, run)),
  );
  const list = (limit: number, cursor?: string) => listKeyQueues(db, { dagId: "etl", cursor, limit }, T0 + 600_000);

  expect(await allPages((cursor) => list(1, cursor))).toEqual([
    { key: "b", queued: 2, running: 1, longestWaitMs: 540_000 },
    { key: "due", queued: 1, running: 0, longestWaitMs: 240_000 },
    { key: "not yet", queued: 1, running: 0, longestWaitMs: 0 },
    { key: "a", queued: 0, running: 1, longestWaitMs: 0 },
  ]);
  expect((await measure(() => list(100))).rowsRead).toBeLessThan(40);
});
