// What it means for a run to match, whichever index has led to it.
import { and, sql, type SQL } from "drizzle-orm";
import type { RunState } from "../../../contract/states.ts";

export interface RunFilter {
  dagId?: string;
  /** The start of the run's id or of its key. */
  search?: string;
  key?: string;
  /** All of these, each as `name:value`. */
  labels?: string[];
  /** Any of these. */
  states?: RunState[];
  /** Bounds of the logical date, both inclusive. */
  fromMs?: number;
  toMs?: number;
}

/** How the ids that Bide makes begin. A person may type an id without it. */
const ID_KINDS = ["manual__", "webhook__", "scheduled__", "asset__", "call__"];

/** The starts of the ids that a search finds. No id has two of them. */
export function idStarts(search: string): string[] {
  const isCovered = (start: string): boolean => start.toLowerCase().startsWith(search.toLowerCase());
  return [search, ...ID_KINDS.map((kind) => kind + search).filter((start) => !isCovered(start))];
}

export const leavesOutSuccess = ({ states = [] }: RunFilter): boolean =>
  states.length > 0 && !states.includes("success");

export const eachOf = (values: string[]): SQL => sql`json_each(${JSON.stringify(values)})`;

/** A range, which an index can serve, and in which no character has a special meaning as it would in `like`. */
export const startsWith = (column: SQL, start: SQL | string): SQL =>
  sql`${column} collate nocase between ${start} and ${start} || char(0x10ffff)`;

/** On a row of `runs` named `run`. The DAG and the dates are left to the index. */
export function matches({ search, key, labels = [], states = [] }: RunFilter): SQL | undefined {
  const hasLabel = (label: string): SQL => sql`exists (
    select 1 from run_labels as own
    where (own.dag_id, own.label, own.logical_date, own.run_seq) = (run.dag_id, ${label}, run.logical_date, run.run_seq))`;
  const isSearched = (text: string): SQL => {
    const ofId = idStarts(text).map((start) => startsWith(sql`run.run_id`, start));
    return sql`(${sql.join([...ofId, startsWith(sql`run.ordering_key`, text)], sql` or `)})`;
  };
  return and(
    states.length > 0 ? sql`run.state in ${[...new Set(states)]}` : undefined,
    key ? sql`run.ordering_key = ${key}` : undefined,
    search ? isSearched(search) : undefined,
    ...labels.map(hasLabel),
  );
}
