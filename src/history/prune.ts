import { lt, sql } from "drizzle-orm";
import type { SQLiteColumn, SQLiteTable } from "drizzle-orm/sqlite-core";
import { openHistory } from "./database.ts";
import { audit, circuitEvents, endedSessions, skippedTicks } from "./schema.ts";

/** D1 runs one statement at a time, so a long delete would hold up everything else. */
export const PRUNE_STEP = 500;

/** One step over the records that belong to no run. A run's own go when its object deletes it. */
export async function pruneHistory(db: D1Database, nowMs: number, retentionMs: number): Promise<void> {
  const history = await openHistory(db);
  const deleteOldest = (
    table: SQLiteTable,
    time: SQLiteColumn,
    key: Record<string, SQLiteColumn>,
    keptMs = retentionMs,
  ) => {
    const oldest = history
      .select(key)
      .from(table)
      .where(lt(time, nowMs - keptMs))
      .orderBy(time)
      .limit(PRUNE_STEP);
    return history.delete(table).where(sql`${Object.values(key)} in ${oldest}`);
  };
  await history.batch([
    deleteOldest(audit, audit.atMs, { atMs: audit.atMs, id: audit.id }),
    deleteOldest(skippedTicks, skippedTicks.lastMs, { dagId: skippedTicks.dagId, firstMs: skippedTicks.firstMs }),
    deleteOldest(circuitEvents, circuitEvents.atMs, { name: circuitEvents.name, seq: circuitEvents.seq }),
    deleteOldest(
      endedSessions,
      endedSessions.expiresAtMs,
      { expiresAtMs: endedSessions.expiresAtMs, id: endedSessions.id },
      0,
    ),
  ]);
}
