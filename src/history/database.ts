import { drizzle, type DrizzleD1Database } from "drizzle-orm/d1";
import { ensureMigrated } from "./migrate.ts";

export async function openHistory(db: D1Database): Promise<DrizzleD1Database> {
  await ensureMigrated(db);
  return drizzle(db);
}
