import { and, eq, lte, ne } from "drizzle-orm";
import type { DagStatus } from "../../contract/history.ts";
import { SYSTEM_DAG } from "../../engine/kernel/names.ts";
import type { Page } from "../../contract/views/common.ts";
import { openHistory } from "../database.ts";
import { dags, skippedTicks } from "../schema.ts";
import { inList, isoTime } from "./conditions.ts";
import { keyset, type PageQuery } from "./keyset.ts";

export interface SkippedTicks {
  first: string;
  last: string;
  count: number;
  reason: string;
}

/** Of the DAGs named, or of all that history knows, also those removed from the code. A DAG that never woke has none. */
export async function dagStatuses(db: D1Database, dagIds?: string[]): Promise<Map<string, DagStatus>> {
  const history = await openHistory(db);
  const rows = await history
    .select({ dagId: dags.dagId, status: dags.status })
    .from(dags)
    .where(dagIds ? inList(dags.dagId, dagIds) : ne(dags.dagId, SYSTEM_DAG));
  return new Map(rows.map(({ dagId, status }) => [dagId, status]));
}

/** The DAGs whose next tick, as far as history knows, is at or before `nowMs`. */
export async function dueDagIds(db: D1Database, nowMs: number): Promise<string[]> {
  const history = await openHistory(db);
  const rows = await history.select({ dagId: dags.dagId }).from(dags).where(lte(dags.dueAtMs, nowMs));
  return rows.map((row) => row.dagId);
}

const newest = keyset("skipped ticks", "desc", { firstMs: skippedTicks.firstMs });

/** Newest first. */
export async function listSkippedTicks(
  db: D1Database,
  query: PageQuery & { dagId: string },
): Promise<Page<SkippedTicks>> {
  const history = await openHistory(db);
  const rows = await history
    .select()
    .from(skippedTicks)
    .where(and(eq(skippedTicks.dagId, query.dagId), newest.after(query.cursor)))
    .orderBy(...newest.order)
    .limit(query.limit + 1);
  return newest.page(rows, query.limit, ({ firstMs, lastMs, count, reason }) => ({
    first: isoTime(firstMs),
    last: isoTime(lastMs),
    count,
    reason,
  }));
}
