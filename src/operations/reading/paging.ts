import type { Page } from "../../contract/views/common.ts";
import { decodeCursor, encodeCursor, type PageQuery } from "../../history/queries/keyset.ts";

/** The name after which the page starts. */
export const nameAfter = (list: string, cursor: string | undefined): string =>
  cursor === undefined ? "" : String(decodeCursor(list, cursor, ["string"])[0]);

/** A page of names that are in memory, with a cursor like those of history's lists. */
export function pageOfNames(list: string, names: Iterable<string>, { cursor, limit }: PageQuery): Page<string> {
  const after = nameAfter(list, cursor);
  const rest = [...names].filter((name) => name > after).sort();
  const items = rest.slice(0, limit);
  return { items, nextCursor: rest.length > limit ? encodeCursor(list, items.slice(-1)) : null };
}
