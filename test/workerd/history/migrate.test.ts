import { beforeEach, expect, test } from "vitest";
import { ensureMigrated, pendingMigrations } from "../../../src/history/migrate.ts";
import { migrations } from "../../../src/history/migrations.generated.ts";
import { listRuns } from "../../../src/history/queries/runs.ts";
import { dropEverything, meteredDb, minute, rawDb } from "./support.ts";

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

test("a run from before the indexes is found by its id and its key", async () => {
  await pendingMigrations(rawDb);
  const { name, statements } = migrations[0]!;
  const at = `'${minute(1)}'`;
  const stored = [
    ...statements,
    `insert into d1_migrations (name) values ('${name}')`,
    `insert into runs values ('etl', 1, ${at}, 'webhook__evt_7', 'success', 'webhook', null, ${at}, ${at}, ${at}, ${at},
      ${at}, null, 'cus_9', null, 0, '{}', null, null, 1, 1, '')`,
  ];
  await rawDb.batch(stored.map((text) => rawDb.prepare(text)));
  const { db } = meteredDb();
  for (const filter of [{ search: "EVT_" }, { search: "cus" }, { key: "cus_9" }]) {
    expect((await listRuns(db, { ...filter, limit: 9 })).items).toMatchObject([
      { runId: "webhook__evt_7", priority: 0, labels: {}, runAt: null },
    ]);
  }
});

test("a migration that cannot apply says why and leaves nothing behind", async () => {
  await rawDb.exec("create table runs (mine)");
  await expect(ensureMigrated(meteredDb().db)).rejects.toThrow(/runs.* already exists/);
  expect(await pendingMigrations(rawDb)).toEqual(names);
  expect(await rawDb.prepare("select name from sqlite_master where name = 'audit'").first()).toBeNull();
});
