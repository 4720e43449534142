// Objects' own alarms start the ticks. The cron trigger is their backstop, and does the upkeep that has no object.
import { createMask } from "../engine/kernel/secrets/mask.ts";
import { SYSTEM_DAG } from "../engine/kernel/names.ts";
import type { Runtime } from "../engine/kernel/runtime.ts";
import type { Definitions } from "../define/definition.ts";
import { readMark, writeMark } from "../history/marks.ts";
import { ownDatabase } from "../history/owner.ts";
import { pruneHistory } from "../history/prune.ts";
import { dagStatuses, dueDagIds } from "../history/queries/dags.ts";
import { announceAddress } from "./minute/address.ts";
import { announceGraphs } from "./minute/graph-changes.ts";
import { changedSchedules } from "./minute/schedule-changes.ts";
import { alertIfFilling } from "./minute/storage-alert.ts";
import { visitDags } from "./minute/visits.ts";

const MINUTE_MS = 60_000;
/** Every DAG is visited once in this many minutes, due or not, which revives an alarm that the platform dropped. */
const SWEEP_MINUTES = 10;
const HEARTBEAT_TIMEOUT_MS = 10_000;

/** For an isolate's first request: under `wrangler dev` no cron trigger fires. Logs a failure, and never rejects. */
export async function registerSchedules(runtime: Runtime, definitions: Definitions): Promise<void> {
  await attempt(runtime, definitions, "register_schedules", async () => {
    const db = await ownDatabase(runtime);
    const [baseUrl, changed] = await Promise.all([readMark(db, "base_url"), changedSchedules(db, definitions)]);
    await Promise.all([announceAddress(db, runtime, definitions, baseUrl), visitDags(runtime, changed, {})]);
  });
}

/** Makes the address at which an operator reached Bide that of event URLs. Logs a failure, and answers false. */
export function rememberAddress(runtime: Runtime, definitions: Definitions, baseUrl: string): Promise<boolean> {
  return attempt(runtime, definitions, "address", async () => {
    const db = await ownDatabase(runtime);
    if (baseUrl !== (await readMark(db, "base_url"))) await writeMark(db, "base_url", baseUrl);
    await announceAddress(db, runtime, definitions, baseUrl);
  });
}

/** Each duty is tried whatever becomes of the others. A failure is logged, and holds back the heartbeat. */
export async function onMinute(scheduledTimeMs: number, runtime: Runtime, definitions: Definitions): Promise<void> {
  const minute = Math.floor(scheduledTimeMs / MINUTE_MS);
  const tickMs = minute * MINUTE_MS;
  const turn = minute % SWEEP_MINUTES;
  // Afresh, since a restore or an operator may have changed the owner.
  const database = ownDatabase(runtime, { afresh: true });
  const withDatabase = (duty: string, action: (db: D1Database) => Promise<void>): Promise<boolean> =>
    attempt(runtime, definitions, duty, () => database.then(action));
  const done = await Promise.all([
    // This one needs no D1.
    attempt(runtime, definitions, "sweep", () => {
      const slice = [SYSTEM_DAG, ...definitions.dags.keys()].filter((_, at) => at % SWEEP_MINUTES === turn);
      return visitDags(runtime, slice, { tickMs });
    }),
    withDatabase("schedules", async (db) => {
      const [baseUrl, ...lists] = await Promise.all([
        readMark(db, "base_url"),
        changedSchedules(db, definitions),
        dueDagIds(db, scheduledTimeMs),
        turn === 0 ? removedDags(db, definitions) : [],
      ]);
      await visitDags(runtime, [...new Set(lists.flat())], { tickMs, baseUrl });
      await announceAddress(db, runtime, definitions, baseUrl);
    }),
    withDatabase("graphs", (db) => announceGraphs(db, runtime, definitions, tickMs)),
    withDatabase("prune", (db) => pruneHistory(db, runtime.now(), definitions.settings.retentionMs)),
    withDatabase("storage", async (db) => {
      const sizeBytes = await writeMark(db, "last_minute", String(runtime.now()));
      await alertIfFilling(db, runtime, sizeBytes);
    }),
  ]);
  if (done.every(Boolean)) await attempt(runtime, definitions, "heartbeat", () => sendHeartbeat(runtime, definitions));
}

/** Their objects still have runs to end and to prune. */
async function removedDags(db: D1Database, { dags }: Definitions): Promise<string[]> {
  return [...(await dagStatuses(db)).keys()].filter((dagId) => !dags.has(dagId));
}

async function sendHeartbeat(runtime: Runtime, { heartbeatUrl }: Definitions): Promise<void> {
  const url = heartbeatUrl?.(runtime.env as Cloudflare.Env);
  if (!url) return;
  // The address is often a secret, so no message repeats it.
  if (!URL.canParse(url)) throw new Error("heartbeatUrl gave something that is not a URL.");
  const response = await fetch(url, { signal: AbortSignal.timeout(HEARTBEAT_TIMEOUT_MS) });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`The heartbeat URL answered ${response.status}.`);
}

async function attempt(
  runtime: Runtime,
  { unmasked }: Definitions,
  duty: string,
  action: () => Promise<void>,
): Promise<boolean> {
  try {
    await action();
    return true;
  } catch (error) {
    // Drizzle wraps D1's error in one that only repeats the query.
    const cause = error instanceof Error ? (error.cause ?? error) : error;
    runtime.log("error", "upkeep_failed", { duty, error: createMask(runtime.env, unmasked)(String(cause)) });
    return false;
  }
}
