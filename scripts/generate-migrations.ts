// Run after a change to the D1 schema: node scripts/generate-migrations.ts --name bide_what_changed
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

const BUNDLE = "src/history/migrations.generated.ts";

execFileSync("npx", ["drizzle-kit", "generate", ...process.argv.slice(2)], { stdio: "inherit" });

const migrations = readdirSync("migrations")
  .filter((name) => name.endsWith(".sql"))
  .toSorted()
  .map((name) => {
    const path = `migrations/${name}`;
    // With a rowid, the primary key would be an index of its own, and so a second billed row.
    const text = readFileSync(path, "utf8").replaceAll(/^(CREATE TABLE [^;]*\n\));/gm, "$1 WITHOUT ROWID;");
    writeFileSync(path, text);
    return { name, statements: text.split("--> statement-breakpoint").map((statement) => statement.trim()) };
  });

writeFileSync(
  BUNDLE,
  `// Generated from migrations/*.sql by scripts/generate-migrations.ts, so that a Worker needs no loader for SQL files.
export const migrations: { name: string; statements: string[] }[] = ${JSON.stringify(migrations, null, 2)};\n`,
);
execFileSync("npx", ["oxfmt", BUNDLE], { stdio: "inherit" });
