import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { getPlatformProxy } from "wrangler";
import { ensureMigrated, pendingMigrations } from "../../src/history/migrate.ts";
import { migrations } from "../../src/history/migrations.generated.ts";
import * as schema from "../../src/history/schema.ts";
import * as views from "../../src/history/views.ts";

const FOLDER = resolve(import.meta.dirname, "../../migrations");
const WRANGLER = resolve(import.meta.dirname, "../../node_modules/wrangler/bin/wrangler.js");
const files = readdirSync(FOLDER)
  .filter((name) => name.endsWith(".sql"))
  .toSorted();

test("the bundled migrations are those in migrations/, with no table that has a rowid", () => {
  expect(migrations.map(({ name }) => name)).toEqual(files);
  for (const { name, statements } of migrations) {
    const text = readFileSync(join(FOLDER, name), "utf8");
    expect(statements).toEqual(text.split("--> statement-breakpoint").map((statement) => statement.trim()));
    expect(statements.filter((each) => each.startsWith("CREATE TABLE") && !each.endsWith("WITHOUT ROWID;"))).toEqual(
      [],
    );
  }
});

test("the schema has no change that lacks a migration", async () => {
  // drizzle-kit's ES module build cannot be imported.
  const kit: typeof import("drizzle-kit/api") = createRequire(import.meta.url)("drizzle-kit/api");
  const latest = JSON.parse(readFileSync(join(FOLDER, `meta/${files.at(-1)!.slice(0, 4)}_snapshot.json`), "utf8"));
  const current = await kit.generateSQLiteDrizzleJson({ ...schema, ...views });
  expect(await kit.generateSQLiteMigration(latest, current)).toEqual([]);
});

function project() {
  const cwd = mkdtempSync(join(tmpdir(), "bide-migrations-"));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  const configPath = join(cwd, "wrangler.json");
  const database = { binding: "BIDE_DB", database_name: "bide", database_id: "bide", migrations_dir: FOLDER };
  writeFileSync(
    configPath,
    JSON.stringify({ name: "bide", compatibility_date: "2026-12-01", d1_databases: [database] }),
  );
  return {
    wranglerApply: async () => {
      const command = [WRANGLER, "d1", "migrations", "apply", "BIDE_DB", "--local"];
      return (await promisify(execFile)(process.execPath, command, { cwd, env: { ...process.env, CI: "true" } }))
        .stdout;
    },
    /** Answers with the migrations that the Worker found missing. */
    workerApply: async () => {
      const persist = { path: join(cwd, ".wrangler/state/v3") };
      const { env, dispose } = await getPlatformProxy<{ BIDE_DB: D1Database }>({
        configPath,
        persist,
        remoteBindings: false,
      });
      try {
        const pending = await pendingMigrations(env.BIDE_DB);
        await ensureMigrated(env.BIDE_DB);
        expect((await env.BIDE_DB.prepare("select * from tries").all()).results).toEqual([]);
        return pending;
      } finally {
        await dispose();
      }
    },
  };
}

test("after wrangler, the Worker has nothing to apply", async () => {
  const { wranglerApply, workerApply } = project();
  expect(await wranglerApply()).toContain(files[0]);
  expect(await workerApply()).toEqual([]);
});

test("after the Worker, wrangler has nothing to apply", async () => {
  const { wranglerApply, workerApply } = project();
  expect(await workerApply()).toEqual(files);
  expect(await wranglerApply()).toContain("No migrations to apply");
});
