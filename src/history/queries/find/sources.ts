// The indexes that lead to runs. Each starts with the DAG, so that one DAG's runs never lie in another's way.
import { sql, type SQL } from "drizzle-orm";
import { unsuccessful } from "../../schema.ts";
import { eachOf, idStarts, leavesOutSuccess, type RunFilter, startsWith } from "./filter.ts";

/** Ranges of an index: one for each DAG and term. */
export interface Ranges {
  /** Named `entry`. It has the columns of a run's primary key. */
  index: SQL;
  terms: string[];
  holds(term: SQL): SQL;
}

/** Each of its ranges is in order of date. */
export interface Source extends Ranges {
  /** What is left to check of the runs that it leads to. */
  rest: RunFilter;
}

const byKey = sql`runs as entry indexed by runs_by_key`;

/** One for each part of the filter that has an index in order of date. */
export function narrowSources(filter: RunFilter): Source[] {
  const { key, labels = [], states } = filter;
  const sources = labels.map((label): Source => ({
    index: sql`run_labels as entry`,
    terms: [label],
    holds: (term) => sql`entry.label = ${term}`,
    rest: { ...filter, labels: labels.filter((other) => other !== label) },
  }));
  if (key) {
    sources.unshift({
      index: byKey,
      terms: [key],
      holds: (term) => sql`entry.ordering_key collate nocase = ${term} and entry.ordering_key = ${term}`,
      rest: { ...filter, key: undefined },
    });
  }
  if (leavesOutSuccess(filter)) {
    sources.push({
      index: sql`runs as entry indexed by runs_by_dag_state`,
      terms: [...new Set(states)],
      holds: (term) => sql`entry.${unsuccessful} and entry.state = ${term}`,
      rest: { ...filter, states: undefined },
    });
  }
  return sources;
}

export const allRuns = (filter: RunFilter): Source => ({
  index: sql`runs as entry`,
  terms: [""],
  holds: () => sql`true`,
  rest: filter,
});

/** These are in order of text. A run is in both if its id and its key match. */
export const searchRanges = (search: string): Ranges[] => [
  {
    index: sql`runs as entry indexed by runs_by_id`,
    terms: idStarts(search),
    holds: (term) => startsWith(sql`entry.run_id`, term),
  },
  { index: byKey, terms: [search], holds: (term) => startsWith(sql`entry.ordering_key`, term) },
];

/** A row for each range, with `dag.id` and `term.value`. It hops from one DAG to the next in the primary key. */
export function eachRange({ terms }: Ranges, dagId: string | undefined): SQL {
  const dags =
    dagId === undefined
      ? sql`with recursive hop(id) as (
          select min(dag_id) from runs
          union all select (select min(dag_id) from runs where dag_id > id) from hop where id is not null
        ) select id from hop`
      : sql`select ${dagId} as id`;
  const values = terms.length === 1 ? sql`(select ${terms[0]} as value)` : eachOf(terms);
  return sql`(${dags}) as dag cross join ${values} as term`;
}
