import { and, eq, sql, type SQL } from "drizzle-orm";
import type { LogLine } from "../../contract/history.ts";
import type { Page } from "../../contract/views/common.ts";
import type { InstanceRef, LogLineView, RescheduleView, TryView } from "../../contract/views/instance.ts";
import { openHistory } from "../database.ts";
import { logChunks, replacedTries, reschedules } from "../schema.ts";
import { isoTime } from "./conditions.ts";
import { decodeCursor, encodeCursor, keyset, type PageQuery } from "./keyset.ts";

export interface InstanceHistoryQuery extends PageQuery {
  dagId: string;
  /** From the run's object, with `getInstance`. */
  runSeq: number;
  taskId: string;
  mapIndex: number;
  /** Only what belongs to this try. */
  tryNumber?: number;
}

export interface LogPage extends Page<LogLineView> {
  /** Where this page ends, even when nothing follows yet. Pass it as `cursor` to follow a live log. */
  followCursor: string;
}

type InstanceTable = typeof replacedTries | typeof reschedules | typeof logChunks;

function ofInstance(table: InstanceTable, query: InstanceHistoryQuery): SQL | undefined {
  return and(
    eq(table.dagId, query.dagId),
    eq(table.runSeq, query.runSeq),
    eq(table.taskId, query.taskId),
    eq(table.mapIndex, query.mapIndex),
    query.tryNumber === undefined ? undefined : eq(table.tryNumber, query.tryNumber),
  );
}

const tryFields = {
  tryNumber: replacedTries.tryNumber,
  state: replacedTries.state,
  startedAt: replacedTries.startedAt,
  endedAt: replacedTries.endedAt,
  rescheduleCount: replacedTries.rescheduleCount,
  retryReason: replacedTries.retryReason,
  error: replacedTries.error,
  ranOn: replacedTries.ranOn,
};

const rescheduleFields = {
  tryNumber: reschedules.tryNumber,
  source: reschedules.source,
  count: reschedules.count,
  reason: reschedules.reason,
  startedAt: reschedules.startedAt,
  rescheduledAt: reschedules.rescheduledAt,
  wakeAt: reschedules.wakeAt,
  maxReschedules: reschedules.maxReschedules,
  timeoutAt: reschedules.timeoutAt,
};

const byTry = keyset("tries", "asc", { tryNumber: replacedTries.tryNumber });

/** `latestTry`, from the run's object, ends the list unless history has it as replaced. */
export const withLatestTry = (replaced: TryView[], latestTry: TryView | null): TryView[] =>
  latestTry && latestTry.tryNumber > (replaced.at(-1)?.tryNumber ?? 0) ? [...replaced, latestTry] : replaced;

/** Oldest first. */
export async function listTries(
  db: D1Database,
  query: Omit<InstanceHistoryQuery, "tryNumber">,
  latestTry: TryView | null,
): Promise<Page<TryView>> {
  const history = await openHistory(db);
  const rows = await history
    .select(tryFields)
    .from(replacedTries)
    .where(and(ofInstance(replacedTries, query), byTry.after(query.cursor)))
    .orderBy(...byTry.order)
    .limit(query.limit + 1);
  return byTry.page(withLatestTry(rows, latestTry), query.limit, (row) => row);
}

const byToken = keyset("reschedules", "asc", { token: reschedules.token });

/** Oldest first. */
export async function listReschedules(db: D1Database, query: InstanceHistoryQuery): Promise<Page<RescheduleView>> {
  const history = await openHistory(db);
  const rows = await history
    .select({ token: reschedules.token, view: rescheduleFields })
    .from(reschedules)
    .where(and(ofInstance(reschedules, query), byToken.after(query.cursor)))
    .orderBy(...byToken.order)
    .limit(query.limit + 1);
  return byToken.page(rows, query.limit, (row) => row.view);
}

/** The first `limit` replaced tries and the first `limit` reschedules of a whole run, by task, item and time. */
export async function runTimeline(
  db: D1Database,
  { dagId, runSeq, limit }: { dagId: string; runSeq: number; limit: number },
): Promise<{ tries: (InstanceRef & TryView)[]; reschedules: (InstanceRef & RescheduleView)[]; truncated: boolean }> {
  const history = await openHistory(db);
  const [tries, waits] = await history.batch([
    history
      .select({ taskId: replacedTries.taskId, mapIndex: replacedTries.mapIndex, ...tryFields })
      .from(replacedTries)
      .where(and(eq(replacedTries.dagId, dagId), eq(replacedTries.runSeq, runSeq)))
      .orderBy(replacedTries.taskId, replacedTries.mapIndex, replacedTries.tryNumber)
      .limit(limit + 1),
    history
      .select({ taskId: reschedules.taskId, mapIndex: reschedules.mapIndex, ...rescheduleFields })
      .from(reschedules)
      .where(and(eq(reschedules.dagId, dagId), eq(reschedules.runSeq, runSeq)))
      .orderBy(reschedules.taskId, reschedules.mapIndex, reschedules.token)
      .limit(limit + 1),
  ]);
  return {
    tries: tries.slice(0, limit),
    reschedules: waits.slice(0, limit),
    truncated: tries.length > limit || waits.length > limit,
  };
}

const LOG_START = encodeCursor("logs", [-1, -1, -1]);

/** Oldest first. `limit` counts lines, so a cursor can point into the middle of a stored chunk. */
export async function listLogs(db: D1Database, query: InstanceHistoryQuery): Promise<LogPage> {
  const { cursor = LOG_START, limit } = query;
  const [token, part, position] = decodeCursor("logs", cursor, ["number", "number", "number"]);
  const history = await openHistory(db);
  const rows = await history.values<[number, number, number, number, string]>(sql`
    select token, part, line.key, try_number, line.value
    from ${logChunks} cross join json_each(lines) as line
    where ${ofInstance(logChunks, query)}
      and (token, part) >= (${token}, ${part}) and (token, part, line.key) > (${token}, ${part}, ${position})
    order by token, part, line.key
    limit ${limit + 1}`);
  const lines = rows.slice(0, limit);
  const last = lines.at(-1);
  const followCursor = last ? encodeCursor("logs", last.slice(0, 3)) : cursor;
  return {
    items: lines.map(([, , , tryNumber, line]) => {
      const [atMs, level, message] = JSON.parse(line) as LogLine;
      return { at: isoTime(atMs), level, message, tryNumber };
    }),
    nextCursor: rows.length > limit ? followCursor : null,
    followCursor,
  };
}
