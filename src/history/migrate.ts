import { migrations } from "./migrations.generated.ts";

// Wrangler's own ledger, so that the Worker and `wrangler d1 migrations apply` each see what the other has done.
const CREATE_LEDGER = `CREATE TABLE IF NOT EXISTS d1_migrations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT UNIQUE,
  applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL
)`;

// Only success is remembered. A promise shared between requests would hang them all if its own request ended.
const migrated = new WeakSet<D1Database>();

/** The names of the migrations that this database lacks. */
export async function pendingMigrations(db: D1Database): Promise<string[]> {
  const [, ledger] = await db.batch<{ name: string }>([
    db.prepare(CREATE_LEDGER),
    db.prepare("SELECT name FROM d1_migrations"),
  ]);
  const applied = new Set(ledger?.results.map((row) => row.name));
  return migrations.map(({ name }) => name).filter((name) => !applied.has(name));
}

export async function ensureMigrated(db: D1Database): Promise<void> {
  if (migrated.has(db)) return;
  const pending = await pendingMigrations(db);
  for (const { name, statements } of migrations) {
    if (!pending.includes(name)) continue;
    // A batch is all or nothing, and the ledger's names are unique: of two racing Workers, one changes nothing.
    const claim = db.prepare("INSERT INTO d1_migrations (name) VALUES (?)").bind(name);
    try {
      await db.batch([claim, ...statements.map((statement) => db.prepare(statement))]);
    } catch (error) {
      if ((await pendingMigrations(db)).includes(name)) throw error;
    }
  }
  migrated.add(db);
}
