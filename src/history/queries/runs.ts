import { and, count, getTableColumns, gte, inArray, lte, sql, type SQL } from "drizzle-orm";
import type { RunRecord } from "../../contract/history.ts";
import type { RunState, TaskState } from "../../contract/states.ts";
import type { Page } from "../../contract/views/common.ts";
import type { RunSummary } from "../../contract/views/run.ts";
import { openHistory } from "../database.ts";
import { runs, unsuccessful } from "../schema.ts";
import { eqIfGiven, isoTime } from "./conditions.ts";
import { findRuns } from "./find/find.ts";
import { leavesOutSuccess, type RunFilter } from "./find/filter.ts";
import { keyset, type PageQuery } from "./keyset.ts";

export interface RunQuery extends PageQuery, RunFilter {
  /** With `dagId`, and with no search, key or labels. */
  oldestFirst?: boolean;
}

export type ListedRun = RunSummary & Pick<RunRecord, "longestWait">;
export type GridRow = Pick<RunRecord, "graphId" | "taskStates"> & { run: ListedRun };
export type RecentRun = Pick<RunSummary, "runId" | "state" | "logicalDate" | "startedAt" | "endedAt">;

type RunRow = typeof runs.$inferSelect;

const { dagId, logicalDate, runSeq } = runs;
const newestOfAll = keyset("runs", "desc", { logicalDate, dagId, runSeq });
const newestOfDag = keyset("runs", "desc", { logicalDate, runSeq });
const oldestOfDag = keyset("runs, oldest first", "asc", { logicalDate, runSeq });

/** With no statistics, SQLite would read a DAG's whole history by its primary key rather than use these. */
function narrowestIndex(query: RunQuery): string | undefined {
  if (!leavesOutSuccess(query)) return undefined;
  return query.dagId === undefined ? "runs_by_state" : "runs_by_dag_state";
}

// Drizzle has no `indexed by`, and takes a hand-written `from` only if no field is a bare column.
const fields = Object.fromEntries(
  Object.entries(getTableColumns(runs)).map(([field, column]) => [field, sql`${column}`.mapWith(column)]),
) as { [Field in keyof RunRow]: SQL<RunRow[Field]> };

function conditions(query: RunQuery): SQL | undefined {
  const { states = [] } = query;
  return and(
    eqIfGiven(runs.dagId, query.dagId),
    states.length > 0 ? inArray(runs.state, [...new Set(states)]) : undefined,
    leavesOutSuccess(query) ? unsuccessful : undefined,
    query.fromMs === undefined ? undefined : gte(runs.logicalDate, isoTime(query.fromMs)),
    query.toMs === undefined ? undefined : lte(runs.logicalDate, isoTime(query.toMs)),
  );
}

async function selectRuns(db: D1Database, query: RunQuery, taskStates: SQL<string>): Promise<Page<GridRow>> {
  const keys = query.dagId === undefined ? newestOfAll : query.oldestFirst ? oldestOfDag : newestOfDag;
  const index = narrowestIndex(query);
  const where = and(keys.after(query.cursor), conditions(query));
  const history = await openHistory(db);
  const rows = await history
    .select({ ...fields, taskStates })
    .from(index ? sql`${runs} indexed by ${sql.identifier(index)}` : sql`${runs}`)
    .where(where)
    .orderBy(...keys.order)
    .limit(query.limit + 1);
  return keys.page(rows, query.limit, gridRow);
}

export function gridRow(row: RunRow): GridRow {
  return {
    graphId: row.graphId,
    taskStates: row.taskStates,
    run: {
      dagId: row.dagId,
      runId: row.runId,
      state: row.state,
      trigger: row.trigger,
      triggeredBy: row.triggeredBy,
      logicalDate: row.logicalDate,
      dataInterval: { start: row.intervalStart, end: row.intervalEnd },
      createdAt: row.createdAt,
      startedAt: row.startedAt,
      endedAt: row.endedAt,
      idleMs: row.idleMs ?? 0,
      note: row.note,
      key: row.key || null,
      priority: row.priority ?? 0,
      labels: row.labels ?? {},
      runAt: row.runAt,
      backfillId: row.backfillId,
      late: row.late,
      taskCounts: row.taskCounts,
      longestWait: row.longestWait,
    },
  };
}

/** Whether one index has the runs in the order of the list. */
const isOneRange = (query: RunQuery): boolean =>
  !query.search && !query.key && !query.labels?.length && (query.dagId !== undefined || leavesOutSuccess(query));

async function selectFound(db: D1Database, query: RunQuery): Promise<Page<GridRow>> {
  const history = await openHistory(db);
  const after = newestOfAll.position(query.cursor);
  const rows = await findRuns(query, after, query.limit + 1, {
    count: async (entries) =>
      (await history.all<{ n: number }>(sql`select count(*) as n from (${entries})`))[0]?.n ?? 0,
    read: (found) =>
      history
        .select({ ...fields, taskStates: sql<string>`''` })
        .from(sql`(${found}) as found cross join ${runs} using (dag_id, logical_date, run_seq)`)
        .orderBy(...newestOfAll.order),
  });
  return newestOfAll.page(rows, query.limit, gridRow);
}

/** Newest logical date first. */
export async function listRuns(db: D1Database, query: RunQuery): Promise<Page<ListedRun>> {
  const { items, nextCursor } = await (isOneRange(query) ? selectRuns(db, query, sql`''`) : selectFound(db, query));
  return { items: items.map((row) => row.run), nextCursor };
}

/** As `listRuns`, with the state of each task. */
export function listGridRows(db: D1Database, query: PageQuery & { dagId: string }): Promise<Page<GridRow>> {
  return selectRuns(db, query, sql`${runs.taskStates}`);
}

/** The newest `perDag` runs of each DAG, newest first, in one query. */
export async function recentRuns(db: D1Database, dagIds: string[], perDag: number): Promise<Map<string, RecentRun[]>> {
  const history = await openHistory(db);
  const rows = await history.all<{ dagId: string; recent: string }>(sql`
    select dag.value as dagId, (
      select json_group_array(json_object(
        'runId', run_id, 'state', state, 'logicalDate', logical_date, 'startedAt', started_at, 'endedAt', ended_at
      ))
      from (
        select run_id, state, logical_date, started_at, ended_at from ${runs}
        where dag_id = dag.value order by logical_date desc, run_seq desc limit ${perDag}
      )
    ) as recent
    from json_each(${JSON.stringify(dagIds)}) as dag`);
  return new Map(rows.map((row) => [row.dagId, JSON.parse(row.recent) as RecentRun[]]));
}

/** Reads one index entry for each unfinished run. */
export async function countUnfinishedRuns(db: D1Database): Promise<{ dagId: string; state: RunState; runs: number }[]> {
  const history = await openHistory(db);
  return history
    .select({ dagId, state: runs.state, runs: count() })
    .from(runs)
    .where(and(unsuccessful, inArray(runs.state, ["queued", "running"])))
    .groupBy(runs.state, runs.dagId);
}

/** The tasks of running runs, by state. A mapped task counts once. */
export async function countUnfinishedTasks(
  db: D1Database,
): Promise<{ dagId: string; state: TaskState; tasks: number }[]> {
  const history = await openHistory(db);
  return history.all(sql`
    select dag_id as dagId, counted.key as state, sum(counted.value) as tasks
    from ${runs} indexed by runs_by_state, json_each(task_counts) as counted
    where ${unsuccessful} and ${runs.state} = 'running'
    group by 1, 2`);
}
