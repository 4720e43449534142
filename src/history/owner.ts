// Wrangler binds any database that has the name it is given. Two deployments in one would hide each other's history,
// since both number their runs and versions from 1. So a database belongs to one set of objects.
import { desc, eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { SYSTEM_DAG } from "../engine/kernel/names.ts";
import { Refusal } from "../engine/kernel/refusal.ts";
import type { Runtime } from "../engine/kernel/runtime.ts";
import { digest } from "../engine/kernel/values/digest.ts";
import { messageOf } from "../engine/kernel/values/thrown.ts";
import { writeMarkIfUnset } from "./marks.ts";
import { marks, runs } from "./schema.ts";

type Deployment = Pick<Runtime, "env" | "callDag">;

const RUNS_COMPARED = 10;

const ids = new WeakMap<object, string>();

/**
 * An object's id depends on its namespace, so this takes no call, and is the same in a task Worker. The namespace is
 * taken as it is bound, with no jurisdiction. Databases hold the result, so it must never change.
 */
export function deploymentId(env: object): string {
  const { BIDE_DAG } = env as { BIDE_DAG: DurableObjectNamespace };
  const id = ids.get(env) ?? digest(BIDE_DAG.idFromName(SYSTEM_DAG).toString()).slice(0, 16);
  ids.set(env, id);
  return id;
}

export const strangersMend = (id: string): string =>
  "Give this Worker a database_name and a queue of its own in wrangler.toml, remove any database_id, and deploy. " +
  "Only if that history is this Worker's own, run: " +
  `wrangler d1 execute BIDE_DB --remote --command "replace into marks values ('owner', '${id}')"`;

function noRowsIfNew(error: Error): never[] {
  // Drizzle wraps D1's error, which only its text tells from others.
  if (messageOf(error.cause ?? error).includes("no such table")) return [];
  throw error;
}

/** Whether the latest runs in history are runs that this deployment's objects have. */
async function knowsRuns(db: D1Database, { callDag }: Deployment): Promise<boolean> {
  const latest = await drizzle(db)
    .select({ dagId: runs.dagId, runId: runs.runId, createdAt: runs.createdAt, endedAt: runs.endedAt })
    .from(runs)
    .orderBy(desc(runs.logicalDate))
    .limit(RUNS_COMPARED)
    .catch(noRowsIfNew);
  // Two deployments can make the same tick's run in the same millisecond, but will hardly end it in one.
  const ended = latest.filter(({ endedAt }) => endedAt !== null);
  for (const { dagId, runId, createdAt, endedAt } of ended.length > 0 ? ended : latest) {
    const run = await callDag(dagId, "getRun", { runId }).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
    });
    if (run?.createdAt === createdAt && (endedAt === null || run.endedAt === endedAt)) return true;
  }
  return latest.length === 0;
}

/** It migrates nothing until it has found the database to be free. */
async function findOwner(db: D1Database, deployment: Deployment, id: string): Promise<string | undefined> {
  const [owner] = await drizzle(db).select().from(marks).where(eq(marks.name, "owner")).catch(noRowsIfNew);
  if (owner) return owner.value;
  // It may be from before databases had owners, and the first to come may be a stranger.
  if (!(await knowsRuns(db, deployment))) return undefined;
  return writeMarkIfUnset(db, "owner", id);
}

// Only success is remembered, so a mend takes effect at once.
const confirmed = new WeakSet<object>();

/** BIDE_DB, claimed if it is free. Refuses another deployment's. `afresh` asks again what this isolate already knows. */
export async function ownDatabase(deployment: Deployment, { afresh = false } = {}): Promise<D1Database> {
  const { env } = deployment;
  const { BIDE_DB: db } = env as { BIDE_DB?: D1Database };
  if (!db) throw new Error("No database is bound as BIDE_DB. Add it under [[d1_databases]] in wrangler.toml.");
  if (confirmed.has(env) && !afresh) return db;
  const id = deploymentId(env);
  const owner = await findOwner(db, deployment, id);
  if (owner === id) {
    confirmed.add(env);
    return db;
  }
  confirmed.delete(env);
  const finding = owner ? `belongs to another deployment (${owner})` : "holds another deployment's runs";
  throw new Refusal(
    "misconfigured",
    `The database bound as BIDE_DB ${finding}, so this one (${id}) does not use it. ${strangersMend(id)}`,
  );
}
