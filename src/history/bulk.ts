// Statements that take any number of rows as one JSON parameter, since D1 allows a statement only 100 parameters.
// Their text is made once: the writer shares its thread with running DAGs.
import { getTableColumns } from "drizzle-orm";
import { getTableConfig, type SQLiteColumn, type SQLiteTable } from "drizzle-orm/sqlite-core";

/** D1 takes a value of 2 MB, and a UTF-16 unit is at most three bytes. A row larger than this goes alone. */
const PARAMETER_LENGTH = 600_000;

export interface BulkStatement<Row> {
  text: string;
  encode(row: Row): string;
}

const names = (columns: SQLiteColumn[]): string => columns.map((column) => `"${column.name}"`).join(", ");

const fromParameter = (columns: SQLiteColumn[]): string =>
  `select ${columns.map((_, position) => `value ->> ${position}`).join(", ")} from json_each(?)`;

/** For a statement that is written out. Its one parameter is a JSON list of the rows. */
export const bulkStatement = <Row extends (string | number)[]>(text: string): BulkStatement<Row> => ({
  text,
  encode: (row) => JSON.stringify(row),
});

/**
 * A stored row is replaced only by one that is higher in `newerBy`. Without that column, it is never replaced.
 * The columns in `kept` stay as they were first written.
 */
export function bulkInsert<Table extends SQLiteTable>(
  table: Table,
  newerBy?: SQLiteColumn,
  kept: SQLiteColumn[] = [],
): BulkStatement<Table["$inferInsert"]> {
  const { name, columns, primaryKeys } = getTableConfig(table);
  const fields = Object.keys(getTableColumns(table));
  // Setting a column, even to the value it has, writes each index entry that holds it again.
  const unset = new Set([...primaryKeys.flatMap((key) => key.columns), ...kept].map((column) => column.name));
  const changes = columns
    .filter((column) => !column.primary && !unset.has(column.name))
    .map((column) => `"${column.name}" = excluded."${column.name}"`);
  const onConflict = newerBy
    ? `do update set ${changes.join(", ")} where excluded."${newerBy.name}" > "${newerBy.name}"`
    : "do nothing";
  return {
    // Without a `where`, SQLite would read `on` as part of a join.
    text: `insert into ${name} (${names(columns)}) ${fromParameter(columns)} where true on conflict ${onConflict}`,
    encode: (row: Record<string, unknown>) => JSON.stringify(fields.map((field) => row[field])),
  };
}

/** `columns` must start the table's primary key. A row is their values. */
export function bulkDelete(table: SQLiteTable, columns: SQLiteColumn[]): BulkStatement<(string | number)[]> {
  return bulkStatement(
    `delete from ${getTableConfig(table).name} where (${names(columns)}) in (${fromParameter(columns)})`,
  );
}

export class BulkBatch {
  readonly #rows = new Map<string, string[]>();

  /** Statements run in the order in which each was first added. */
  add<Row>(statement: BulkStatement<Row>, row: Row): void {
    const rows = this.#rows.get(statement.text);
    if (rows) rows.push(statement.encode(row));
    else this.#rows.set(statement.text, [statement.encode(row)]);
  }

  prepare(db: D1Database): D1PreparedStatement[] {
    return [...this.#rows].flatMap(([text, rows]) =>
      chunks(rows).map((chunk) => db.prepare(text).bind(`[${chunk.join(",")}]`)),
    );
  }
}

function chunks(rows: string[]): string[][] {
  const all: string[][] = [];
  let current: string[] = [];
  let length = Infinity;
  for (const row of rows) {
    if (length + row.length > PARAMETER_LENGTH) {
      current = [];
      all.push(current);
      length = 0;
    }
    current.push(row);
    length += row.length + 1;
  }
  return all;
}
