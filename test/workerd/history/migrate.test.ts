import { beforeEach, expect, test } from "vitest";
import { ensureMigrated, pendingMigrations } from "../../../src/history/migrate.ts";
import { migrations } from "../../../src/history/migrations.generated.ts";
import { dropEverything, meteredDb, rawDb } from "./support.ts";

const names = migrations.map(({ name }) => name);

beforeEach(dropEverything);

test("racing Workers apply each migration once", async () => {
  await Promise.all(Array.from({ length: 8 }, () => ensureMigrated(meteredDb().db)));
  expect((await rawDb.prepare("select name from d1_migrations").raw()).flat()).toEqual(names);
});

test("a failure is not remembered, and a success is", async () => {
  const { db, faults, measure } = meteredDb();
  faults.down = true;
  await expect(ensureMigrated(db)).rejects.toThrow("D1 is down");
  faults.down = false;
  await ensureMigrated(db);
  expect((await measure(() => ensureMigrated(db))).calls).toBe(0);
  expect(await pendingMigrations(db)).toEqual([]);
});

test("a migration that cannot apply says why and leaves nothing behind", async () => {
  await rawDb.exec("create table runs (mine)");
  await expect(ensureMigrated(meteredDb().db)).rejects.toThrow(/runs.* already exists/);
  expect(await pendingMigrations(rawDb)).toEqual(names);
  expect(await rawDb.prepare("select name from sqlite_master where name = 'audit'").first()).toBeNull();
});
