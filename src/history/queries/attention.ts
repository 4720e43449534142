// The runs that need attention. An outage fails run after run of one DAG, which must not hide another DAG.
import { sql, type SQL } from "drizzle-orm";
import { openHistory } from "../database.ts";
import { endedBadly, isLate, runs } from "../schema.ts";
import { isoTime } from "./conditions.ts";
import { gridRow, type ListedRun } from "./runs.ts";

export interface RunsOfDags {
  /** The first run of every DAG, and more while there are fewer than `length`. */
  runs: ListedRun[];
  /** How many runs each DAG has in all, in the order of their first ones. */
  dags: { dagId: string; runs: number }[];
}

interface Selection {
  index: string;
  where: SQL;
  sortedBy: SQL;
  order: "asc" | "desc";
}

interface DagRow {
  dagId: string;
  runs: number;
  logicalDate: string;
  runSeq: number;
}

/** Reads one index entry for each run that matches. */
async function runsOfDags(db: D1Database, selection: Selection, length: number): Promise<RunsOfDags> {
  const { index, where, sortedBy, order } = selection;
  const matching = sql`${runs} indexed by ${sql.identifier(index)} where ${where}`;
  const [direction, first] = [sql.raw(order), sql.raw(order === "asc" ? "min" : "max")];
  const history = await openHistory(db);
  // Beside a lone min() or max(), SQLite takes the other columns from the row that has that value.
  const dags = await history.all<DagRow>(sql`
    select dag_id as dagId, count(*) as runs, logical_date as logicalDate, run_seq as runSeq, ${first}(${sortedBy}) as at
    from ${matching} group by dag_id order by at ${direction}`);
  if (dags.length === 0) return { runs: [], dags: [] };

  const firstKeys = JSON.stringify(dags.map((dag) => [dag.dagId, dag.logicalDate, dag.runSeq]));
  const rows = await history
    .select()
    .from(runs)
    .where(
      sql`(dag_id, logical_date, run_seq) in (select * from (
        select value ->> 0, value ->> 1, value ->> 2 from json_each(${firstKeys})
        union all select * from (
          select dag_id, logical_date, run_seq from ${matching} order by ${sortedBy} ${direction} limit ${length})))`,
    )
    .orderBy(sql`${sortedBy} ${direction}`);
  const firstSeqs = new Map(dags.map((dag) => [dag.dagId, dag.runSeq]));
  let room = length - dags.length;
  return {
    runs: rows.filter((row) => firstSeqs.get(row.dagId) === row.runSeq || room-- > 0).map((row) => gridRow(row).run),
    dags: dags.map((dag) => ({ dagId: dag.dagId, runs: dag.runs })),
  };
}

/** Failed or degraded, latest end first. */
export function runsFailedSince(db: D1Database, sinceMs: number, length: number): Promise<RunsOfDags> {
  const where = sql`${endedBadly} and ended_at >= ${isoTime(sinceMs)}`;
  return runsOfDags(db, { index: "runs_failed", where, sortedBy: sql`ended_at`, order: "desc" }, length);
}

/** Unfinished and past their deadline, newest logical date first. */
export function lateRuns(db: D1Database, length: number): Promise<RunsOfDags> {
  const where = sql`${isLate} and state in ('queued', 'running')`;
  return runsOfDags(db, { index: "runs_late", where, sortedBy: sql`logical_date`, order: "desc" }, length);
}

/** With a task that has waited since then or before, longest wait first. */
export function runsWaitingSince(db: D1Database, sinceMs: number, length: number): Promise<RunsOfDags> {
  const where = sql`waiting_since <= ${isoTime(sinceMs)}`;
  return runsOfDags(db, { index: "runs_waiting", where, sortedBy: sql`waiting_since`, order: "asc" }, length);
}
