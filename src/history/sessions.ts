// Sessions that were signed out. Each is kept until its cookie would have run out anyway.
import { and, eq } from "drizzle-orm";
import { openHistory } from "./database.ts";
import { endedSessions } from "./schema.ts";

export type SessionKey = typeof endedSessions.$inferSelect;

export async function recordSessionEnd(db: D1Database, session: SessionKey): Promise<void> {
  const history = await openHistory(db);
  await history.insert(endedSessions).values(session).onConflictDoNothing();
}

export async function hasSessionEnded(db: D1Database, { expiresAtMs, id }: SessionKey): Promise<boolean> {
  const history = await openHistory(db);
  const rows = await history
    .select()
    .from(endedSessions)
    .where(and(eq(endedSessions.expiresAtMs, expiresAtMs), eq(endedSessions.id, id)));
  return rows.length > 0;
}
