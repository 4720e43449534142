// The checks behind `bide doctor`. One that cannot finish is reported as failed, and the others still run.
import { type Check, checkNames, type Diagnostics } from "../../contract/routes/system.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { formatDuration } from "../../engine/kernel/time/duration.ts";
import { messageOf } from "../../engine/kernel/values/thrown.ts";
import { lastMinuteMs } from "../../history/marks.ts";
import { ensureMigrated } from "../../history/migrate.ts";
import { deploymentId, ownDatabase, strangersMend } from "../../history/owner.ts";
import { dagStatuses, dueDagIds } from "../../history/queries/dags.ts";
import { countUnfinishedRuns } from "../../history/queries/runs.ts";
import { caughtUp } from "../reading/fresh.ts";
import { type Scope, Unavailable } from "../service.ts";
import { boundIn, CRON_MEND, judgeBindings, missingBindings, routedQueues } from "./bindings.ts";
import { checkQueue } from "./check-queue.ts";
import { checkStorage } from "./check-storage.ts";
import { failed, type Finding, ok, READ_LOG, warning } from "./finding.ts";
import { dagsToAsk } from "./sample.ts";
import { tokensOf } from "./tokens.ts";

/** The platform may run an alarm or a cron trigger a minute late. */
const OVERDUE_MS = 3 * 60_000;
const TOLERABLE_LAG_MS = 60_000;
const MOST_DAGS_VISITED = 100;
/** With the other checks, within an invocation's 1,000 calls to objects. */
const MOST_DAGS_SYNCED = 400;
const SYNC_WAIT_MS = 5_000;
const SHORTEST_SAFE_TOKEN = 20;
const LOCAL_URL = /^https?:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/]/;

const checkBindings = ({ env, definitions }: Scope): Finding =>
  judgeBindings(boundIn(env), { queues: routedQueues(definitions) });

async function checkDatabase(scope: Scope): Promise<Finding> {
  const id = deploymentId(scope.env);
  try {
    await scope.history(() => ownDatabase(scope, { afresh: true }));
    return ok(`The database belongs to this deployment (${id}).`);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const mend = strangersMend(id);
    return failed(error.message.replace(` ${mend}`, ""), mend);
  }
}

async function checkMigrations(scope: Scope): Promise<Finding> {
  await scope.history(ensureMigrated);
  return ok("The database has every migration.");
}

async function checkCron(scope: Scope): Promise<Finding> {
  const lastMs = await scope.history(lastMinuteMs);
  const ageMs = lastMs === null ? Infinity : Math.max(0, scope.now() - lastMs);
  const detail = `The cron trigger ${lastMs === null ? "has never fired" : `last fired ${formatDuration(ageMs)} ago`}.`;
  if (ageMs <= OVERDUE_MS) return ok(detail);
  if (LOCAL_URL.test(`${scope.http?.baseUrl}/`))
    return ok("Cron triggers do not fire locally. Alarms start the scheduled runs.");
  return lastMs === null
    ? warning(detail, `A new trigger can take 15 minutes to start. ${CRON_MEND}`)
    : failed(detail, CRON_MEND);
}

/** The DAGs that have something to do, and so must have an alarm. */
async function busyDagIds(scope: Scope): Promise<string[]> {
  const [due, unfinished] = await Promise.all([
    scope.history(dueDagIds, scope.now()),
    scope.history(countUnfinishedRuns),
  ]);
  return [...new Set([...due, ...unfinished.map((row) => row.dagId)])].slice(0, MOST_DAGS_VISITED);
}

async function dagsWhere(dagIds: string[], test: (dagId: string) => Promise<boolean>): Promise<string> {
  const answers = await Promise.all(dagIds.map(test));
  return dagIds.filter((_, position) => answers[position]).join(", ");
}

async function checkAlarms(scope: Scope): Promise<Finding> {
  const dagIds = await busyDagIds(scope);
  const overdue = await dagsWhere(dagIds, async (dagId) => {
    const { alarmAtMs } = await scope.callDag(dagId, "getStatus", null);
    return alarmAtMs !== null && alarmAtMs < scope.now() - OVERDUE_MS;
  });
  if (!overdue) return ok(`No alarm is overdue. DAGs with work to do: ${dagIds.length}.`);
  return failed(`These DAGs have an overdue alarm: ${overdue}.`, `The cron trigger revives them. ${READ_LOG}`);
}

/** Says which DAG and how far behind, if its history does not catch up when it is asked to. */
async function findStuck(scope: Scope, dagId: string): Promise<string[]> {
  if (await caughtUp(scope, scope.callDag(dagId, "syncHistory", null), SYNC_WAIT_MS)) return [];
  const { historyLagMs } = await scope.callDag(dagId, "getStatus", null);
  return [`${dagId} (${formatDuration(historyLagMs)} behind)`];
}

async function checkHistory(scope: Scope): Promise<Finding> {
  const [known, busy] = await Promise.all([scope.history(dagStatuses), busyDagIds(scope)]);
  const all = [...new Set([...scope.definitions.dags.keys(), ...known.keys()])];
  const asked = dagsToAsk(all, busy, MOST_DAGS_SYNCED);
  const stuck = (await Promise.all(asked.map((dagId) => findStuck(scope, dagId)))).flat();
  const mend = `Runs go on meanwhile. Check the database's size and load with \`wrangler d1 info\`. ${READ_LOG}`;
  if (stuck.length > 0) return failed(`These DAGs could not bring history up to date: ${stuck.join(", ")}.`, mend);
  const statuses = await scope.history(dagStatuses, busy);
  const lagMs = Math.max(0, ...[...statuses.values()].map((status) => status.historyLagMs));
  if (lagMs > TOLERABLE_LAG_MS) return warning(`History has caught up, but was ${formatDuration(lagMs)} behind.`, mend);
  return ok(
    asked.length < all.length
      ? `History is up to date for a sample of ${asked.length} of the ${all.length} DAGs.`
      : "History is up to date.",
  );
}

function checkSecrets(scope: Scope): Finding {
  const dags = [...scope.definitions.dags.values()];
  const unset = dags.filter(({ webhook }) => webhook && !webhook.hasSecret(scope.env)).map(({ spec }) => spec.id);
  const mend = "with `wrangler secret put NAME`, or locally in .dev.vars.";
  if (unset.length > 0) {
    return failed(
      `The webhooks of these DAGs have no secret and refuse everything: ${unset.join(", ")}.`,
      `Set each ${mend}`,
    );
  }
  const weak = tokensOf(scope.env).filter(({ secret }) => secret.length < SHORTEST_SAFE_TOKEN);
  if (weak.length === 0) return ok("Every webhook has its secret.");
  const names = weak.map((token) => token.variable).join(", ");
  return warning(`Short enough to guess: ${names}.`, `Set ${SHORTEST_SAFE_TOKEN} or more random characters ${mend}`);
}

const checks: Record<Check["name"], (scope: Scope) => Finding | Promise<Finding>> = {
  bindings: checkBindings,
  database: checkDatabase,
  migrations: checkMigrations,
  queue: checkQueue,
  cron: checkCron,
  alarms: checkAlarms,
  history: checkHistory,
  storage: checkStorage,
  secrets: checkSecrets,
};

async function runCheck(scope: Scope, name: Check["name"]): Promise<Check[]> {
  try {
    return [{ name, ...(await checks[name](scope)) }];
  } catch (error) {
    // The database is another deployment's, which its own check says once.
    if (error instanceof Refusal && error.kind === "misconfigured") return [];
    const cause = error instanceof Unavailable ? `${error.message} ${messageOf(error.cause)}` : messageOf(error);
    return [{ name, ...failed(`The check could not finish. ${scope.mask(cause)}`, READ_LOG) }];
  }
}

export async function diagnostics(scope: Scope): Promise<Diagnostics> {
  // Without its bindings every other check would fail too, and hide the cause.
  const names = missingBindings(scope.env).length > 0 ? (["bindings"] as const) : checkNames;
  const results = (await Promise.all(names.map((name) => runCheck(scope, name)))).flat();
  return { ok: results.every((check) => check.status !== "failed"), checks: results };
}
