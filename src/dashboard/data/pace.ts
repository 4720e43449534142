// An open page must not keep a connection busy, so the larger an answer, the less often it is asked for again.
import type { Query } from "@tanstack/react-query";

/** Shared by a page's large answers. With its few small ones, that makes under 50 KB a second. */
const BYTES_PER_MS = 36;
const SMALL_BYTES = 2000;

const sizes = new WeakMap<object, number>();
const large = new WeakSet<object>();

function bytesOf(data: unknown): number {
  if (typeof data !== "object" || data === null) return 0;
  if (!sizes.has(data)) sizes.set(data, new Blob([JSON.stringify(data)]).size);
  return sizes.get(data) ?? 0;
}

/** How long a query waits before it asks again. `active` are the queries of the page. */
export function paceMs(query: { state: { data: unknown } }, active: Query[], leastMs: number): number {
  const bytes = bytesOf(query.state.data);
  if (bytes <= SMALL_BYTES) {
    large.delete(query);
    return leastMs;
  }
  large.add(query);
  const sharers = 1 + active.filter((other) => other !== query && large.has(other)).length;
  return Math.max(leastMs, (bytes * sharers) / BYTES_PER_MS);
}
