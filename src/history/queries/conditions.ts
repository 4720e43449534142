import { eq, or, sql, type SQL } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";

export const eqIfGiven = (column: SQLiteColumn, value: string | undefined): SQL | undefined =>
  value === undefined ? undefined : eq(column, value);

/** Whether any of the columns holds `text`. Only ASCII letters match in either case, as SQLite folds no others. */
export const containsIfGiven = (columns: SQLiteColumn[], text: string | undefined): SQL | undefined =>
  text ? or(...columns.map((column) => sql`instr(lower(${column}), lower(${text})) > 0`)) : undefined;

/** Like drizzle's `inArray`, but with one parameter however long the list is. */
export const inList = (column: SQLiteColumn, values: string[]): SQL =>
  sql`${column} in (select value from json_each(${JSON.stringify(values)}))`;

const LAST_TIME_MS = Date.parse("9999-12-31T23:59:59.999Z");

/** Later years are spelled with a sign, and would sort before every stored time. */
export const isoTime = (ms: number): string => new Date(Math.min(ms, LAST_TIME_MS)).toISOString();
