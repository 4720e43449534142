// The ways to read an index. Each selects runs' primary keys: logical_date, dag_id and run_seq.
import { sql, type SQL } from "drizzle-orm";
import type { Key } from "../keyset.ts";
import { eachRange, type Ranges, type Source } from "./sources.ts";

/** The part of the list that is asked for. */
export interface Span {
  dagId: string | undefined;
  /** It starts after this logical date, DAG and sequence number, and goes back to `earliest`. */
  after: Key;
  earliest: string;
}

const NEWEST_FIRST = sql`order by 1 desc, 2 desc, 3 desc`;

/** Where the span starts within one DAG, among the runs of its first logical date. An index can seek that. */
const startSeq = (dagId: SQL, { after: [, afterDagId, seq] }: Span): SQL =>
  sql`case when ${dagId} < ${afterDagId} then 9e18 when ${dagId} = ${afterDagId} then ${seq} else -1 end`;

const inRange = (ranges: Ranges, dagId: SQL, term: SQL, start: SQL, { earliest }: Span): SQL => sql`
  entry.dag_id = ${dagId} and ${ranges.holds(term)}
  and (entry.logical_date, entry.run_seq) < ${start} and entry.logical_date >= ${earliest}`;

/** Whether the run that the row `of` leads to meets `condition`. */
function runMeets(of: string, condition: SQL | undefined): SQL {
  const row = sql.identifier(of);
  if (!condition) return sql`true`;
  return sql`exists (
    select 1 from (select * from runs
      where (dag_id, logical_date, run_seq) = (${row}.dag_id, ${row}.logical_date, ${row}.run_seq) limit 1
    ) as run where ${condition})`;
}

/** Every entry of the ranges, in no order. */
export const entries = (ranges: Ranges, span: Span, condition?: SQL): SQL => sql`
  select entry.logical_date, entry.dag_id, entry.run_seq from ${eachRange(ranges, span.dagId)} cross join ${ranges.index}
  where ${inRange(ranges, sql`dag.id`, sql`term.value`, sql`(${span.after[0]}, ${startSeq(sql`dag.id`, span)})`, span)}
    and ${runMeets("entry", condition)}`;

/** The newest that meet `condition`. It reads every entry. */
export function sorted(all: Ranges[], span: Span, condition: SQL | undefined, length: number): SQL {
  const newest = all.map(
    (ranges) => sql`select * from (${entries(ranges, span, condition)} ${NEWEST_FIRST} limit ${length})`,
  );
  return sql`${sql.join(newest, sql` union `)} ${NEWEST_FIRST} limit ${length}`;
}

/**
 * The newest that meet `condition`. A recursive query with an order is a priority queue: it holds the next run of each
 * range, and puts the one after in the place of each that it gives.
 */
export function merged(source: Source, span: Span, condition: SQL | undefined, length: number): SQL {
  // Each range enters as its start, which is no run, and sorts before all runs. So the step is written once.
  return sql`
    with recursive head(logical_date, dag_id, run_seq, term, is_start) as (
      select ${span.after[0]}, dag.id, ${startSeq(sql`dag.id`, span)}, term.value, true
      from ${eachRange(source, span.dagId)}
      union all
      select run.logical_date, run.dag_id, run.run_seq, head.term, false from head cross join runs as run
      where run.dag_id = head.dag_id and (run.logical_date, run.run_seq) = (
        select entry.logical_date, entry.run_seq from ${source.index}
        where ${inRange(source, sql`head.dag_id`, sql`head.term`, sql`(head.logical_date, head.run_seq)`, span)}
          and ${runMeets("entry", condition)}
        order by entry.logical_date desc, entry.run_seq desc limit 1)
      order by 5 desc, 1 desc, 2 desc, 3 desc
    ) select logical_date, dag_id, run_seq from head where not is_start limit ${length}`;
}

/** Of the source's newest `budget` runs, the first that meet `condition`. It stops once it has `length`. */
export const sampled = (source: Source, span: Span, condition: SQL, length: number, budget: number): SQL => sql`
  select * from (${merged(source, span, undefined, budget)}) as newest
  where ${runMeets("newest", condition)} limit ${length}`;
