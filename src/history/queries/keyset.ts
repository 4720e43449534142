// A cursor holds the sort key of the last row given, so a page costs the same wherever it starts.
import { asc, desc, sql, type SQL } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { z } from "zod";
import { Refusal } from "../../engine/kernel/refusal.ts";
import type { Page } from "../../contract/views/common.ts";

export interface PageQuery {
  cursor?: string;
  limit: number;
}

export type Key = (string | number)[];
type KeyType = "string" | "number";

export function encodeCursor(list: string, key: Key): string {
  return z.util.uint8ArrayToBase64url(new TextEncoder().encode(JSON.stringify([list, ...key])));
}

export function decodeCursor(list: string, cursor: string, types: KeyType[]): Key {
  const [name, ...key] = cursorParts(cursor);
  if (name === list && key.length === types.length && key.every((part, at) => typeof part === types[at])) return key;
  throw new Refusal(
    "invalid",
    `The cursor is not one from this list of ${list}. Pass a page's nextCursor unchanged, with the same filters, or leave it out to start again.`,
  );
}

const cursorSchema = z.array(z.union([z.string(), z.int()]));

function cursorParts(cursor: string): Key {
  try {
    return cursorSchema.parse(JSON.parse(new TextDecoder().decode(z.util.base64urlToUint8Array(cursor))));
  } catch {
    return [];
  }
}

export interface Keyset<Field extends string> {
  order: SQL[];
  /** The sort key that a cursor holds. */
  position(cursor: string | undefined): Key | undefined;
  /** The condition for the rows that follow the cursor. */
  after(cursor: string | undefined): SQL | undefined;
  /** `rows` come from a query for `limit + 1`: the extra one tells that there is a next page. */
  page<Row extends Record<Field, unknown>, Item>(rows: Row[], limit: number, toItem: (row: Row) => Item): Page<Item>;
}

/** `key` names the sort columns in order, each under the field that carries it in a selected row. */
export function keyset<Field extends string>(
  list: string,
  direction: "asc" | "desc",
  key: Record<Field, SQLiteColumn>,
): Keyset<Field> {
  const fields = Object.keys(key) as Field[];
  const columns = fields.map((field) => key[field]);
  const types = columns.map((column): KeyType => (column.dataType === "number" ? "number" : "string"));
  return {
    order: columns.map(direction === "asc" ? asc : desc),
    position: (cursor) => (cursor === undefined ? undefined : decodeCursor(list, cursor, types)),
    after(cursor) {
      if (cursor === undefined) return undefined;
      return sql`${columns} ${sql.raw(direction === "asc" ? ">" : "<")} ${decodeCursor(list, cursor, types)}`;
    },
    page(rows, limit, toItem) {
      const last = rows.length > limit ? rows[limit - 1] : undefined;
      return {
        items: rows.slice(0, limit).map(toItem),
        nextCursor: last ? encodeCursor(list, fields.map((field) => last[field]) as Key) : null,
      };
    },
  };
}
