// The kit has no D1. These stand in for the queries that its operations make, and give every list in one page.
import type { Page } from "../contract/views/common.ts";
import type { RunSummary } from "../contract/views/run.ts";
import { iso } from "../engine/kernel/values/text.ts";
import { listCircuitEvents } from "../history/queries/circuits.ts";
import { dagStatuses, listSkippedTicks } from "../history/queries/dags.ts";
import { idStarts, type RunFilter } from "../history/queries/find/filter.ts";
import {
  type InstanceHistoryQuery,
  listLogs,
  listReschedules,
  listTries,
  withLatestTry,
} from "../history/queries/instances.ts";
import { listRuns, recentRuns } from "../history/queries/runs.ts";
import { writeHistory } from "../history/writer.ts";
import type { Service } from "../operations/service.ts";
import type { MemoryHistory, RecordOf } from "./platform/history.ts";

type StandIn = [query: unknown, answer: (history: MemoryHistory, ...args: unknown[]) => unknown];

const standIn = <Args extends unknown[], Result>(
  query: (db: D1Database, ...args: Args) => Promise<Result>,
  answer: (history: MemoryHistory, ...args: Args) => NoInfer<Result>,
): StandIn => [query, answer as StandIn[1]];

const onePage = <Item>(items: Item[]): Page<Item> => ({ items, nextCursor: null });

const isOf =
  (query: InstanceHistoryQuery) =>
  (record: RecordOf<"try" | "reschedule" | "log">): boolean =>
    record.dagId === query.dagId &&
    record.runSeq === query.runSeq &&
    record.taskId === query.taskId &&
    record.mapIndex === query.mapIndex;

/** SQLite folds no other letters. */
const fold = (text: string): string => text.replaceAll(/[A-Z]/g, (letter) => letter.toLowerCase());

function isFound(run: RunSummary, { dagId, search, key, labels = [] }: RunFilter): boolean {
  const starts = (text: string | null, start: string): boolean => fold(text ?? "").startsWith(fold(start));
  const own = Object.entries(run.labels).map(([name, value]) => `${name}:${value}`);
  return (
    run.dagId === dagId &&
    (!key || run.key === key) &&
    labels.every((label) => own.includes(label)) &&
    (!search || starts(run.key, search) || idStarts(search).some((start) => starts(run.runId, start)))
  );
}

const standIns = new Map([
  standIn(writeHistory, (history, records) => void history.write(records)),
  standIn(dagStatuses, (history) => new Map(history.read("dag").map(({ dagId, status }) => [dagId, status]))),
  // No answer of the kit shows them.
  standIn(recentRuns, () => new Map()),
  // The latest made comes first, whatever its logical date, since the kit lists runs in the order of their making.
  standIn(listRuns, (history, query) => {
    const records = history.read("run").filter(({ summary }) => isFound(summary, query));
    return onePage(
      records.sort((a, b) => b.runSeq - a.runSeq).map(({ summary, longestWait }) => ({ ...summary, longestWait })),
    );
  }),
  standIn(listSkippedTicks, (history, { dagId }) => {
    const records = history.read("skippedTicks").filter((record) => record.dagId === dagId);
    records.sort((a, b) => b.firstMs - a.firstMs);
    return onePage(
      records.map(({ firstMs, lastMs, count, reason }) => ({ first: iso(firstMs), last: iso(lastMs), count, reason })),
    );
  }),
  standIn(listTries, (history, query, latestTry) => {
    const tries = history
      .read("try")
      .filter(isOf(query))
      .map(({ view }) => view);
    tries.sort((a, b) => a.tryNumber - b.tryNumber);
    return onePage(withLatestTry(tries, latestTry));
  }),
  standIn(listReschedules, (history, query) => {
    const records = history.read("reschedule").filter(isOf(query));
    return onePage(records.sort((a, b) => a.token - b.token).map(({ view }) => view));
  }),
  standIn(listLogs, (history, query) => {
    const records = history.read("log").filter(isOf(query));
    records.sort((a, b) => a.token - b.token || a.part - b.part);
    const lines = records.flatMap(({ lines, tryNumber }) =>
      lines.map(([atMs, level, message]) => ({ at: iso(atMs), level, message, tryNumber })),
    );
    return { ...onePage(lines), followCursor: "" };
  }),
  standIn(listCircuitEvents, (history, { name }) => {
    const records = history.read("circuitEvent").filter((record) => record.name === name);
    records.sort((a, b) => b.seq - a.seq);
    return onePage(records.map(({ atMs, event, reason, actor = null }) => ({ at: iso(atMs), event, reason, actor })));
  }),
]);

export const memoryQueries =
  (history: MemoryHistory): Service["history"] =>
  async (query, ...args) => {
    const answer = standIns.get(query);
    if (!answer) throw new Error(`The test kit has no stand-in for the query ${query.name}.`);
    return answer(history, ...args) as never;
  };
