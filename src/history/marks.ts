import { eq } from "drizzle-orm";
import { openHistory } from "./database.ts";
import { marks } from "./schema.ts";

type MarkName = typeof marks.$inferSelect.name;

export async function readMark(db: D1Database, name: MarkName): Promise<string | undefined> {
  const history = await openHistory(db);
  const [row] = await history.select().from(marks).where(eq(marks.name, name));
  return row?.value;
}

/** Answers with the database's size in bytes, which D1 reports with every write. */
export async function writeMark(db: D1Database, name: MarkName, value: string): Promise<number> {
  const history = await openHistory(db);
  const { meta } = await history
    .insert(marks)
    .values({ name, value })
    .onConflictDoUpdate({ target: marks.name, set: { value } });
  return meta.size_after;
}

/** Answers with the value that stands. */
export async function writeMarkIfUnset(db: D1Database, name: MarkName, value: string): Promise<string> {
  const history = await openHistory(db);
  const [, [row]] = await history.batch([
    history.insert(marks).values({ name, value }).onConflictDoNothing(),
    history.select().from(marks).where(eq(marks.name, name)),
  ]);
  return row?.value ?? value;
}

export async function deleteMark(db: D1Database, name: MarkName): Promise<void> {
  const history = await openHistory(db);
  await history.delete(marks).where(eq(marks.name, name));
}

/** When the cron trigger last fired, or null if it never has. */
export async function lastMinuteMs(db: D1Database): Promise<number | null> {
  const value = await readMark(db, "last_minute");
  return value === undefined ? null : Number(value);
}
