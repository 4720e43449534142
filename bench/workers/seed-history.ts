// Made-up past runs of the fleet, written by the product's own history writer.
import type { HistoryRecord, RunRecord, StoredInstance } from "../../src/contract/history.ts";
import { tickRunId } from "../../src/engine/kernel/names.ts";
import { taskStates } from "../../src/contract/states.ts";
import { iso } from "../../src/engine/kernel/values/text.ts";
import { writeHistory } from "../../src/history/writer.ts";
import { taskName } from "../peers/shapes.ts";
import { FLEET_LEVELS, fleetDagId } from "./settings.ts";

/** One run of every DAG of the fleet. */
export interface SeedRound {
  dags: number;
  runSeq: number;
  atMs: number;
}

/** Runs `first` and on of `total`, which two DAGs of the fleet share. The last is at `lastMs`. */
export interface SeedCrowd {
  first: number;
  count: number;
  total: number;
  lastMs: number;
}

const FAILS_ONE_IN = 37;
/** A million take 23 days. */
const CROWD_GAP_MS = 2_000;
const crowdDeliveryId = (index: number): string =>
  (Math.imul(index, 2_654_435_761) >>> 0).toString(16).padStart(8, "0");
const taskIds = FLEET_LEVELS.flatMap((width, level) => Array.from({ length: width }, (_, at) => taskName(level, at)));
const error = { name: "Error", message: "The partner answered 500." };

function runRecords(
  dagId: string,
  { runSeq, atMs }: Omit<SeedRound, "dags">,
  failed: boolean,
): [RunRecord, HistoryRecord] {
  const [runId, at, ended] = [tickRunId(atMs), iso(atMs), iso(atMs + 900)];
  const instances = taskIds.map((taskId, index): StoredInstance => {
    const ran = { taskId, mapIndex: -1, tryNumber: 1, startedAtMs: atMs, endedAtMs: atMs + 900, ranOn: "queue" };
    return failed && index === taskIds.length - 1 ? { ...ran, state: "failed", error } : { ...ran, state: "success" };
  });
  const of = { dagId, runSeq, version: 1 };
  const run: RunRecord = {
    kind: "run",
    ...of,
    graphId: 1,
    taskStates: instances.map(({ state }) => String.fromCharCode(97 + taskStates.indexOf(state))).join(""),
    longestWait: null,
    summary: {
      dagId,
      runId,
      state: failed ? "failed" : "success",
      trigger: "schedule",
      triggeredBy: null,
      logicalDate: at,
      dataInterval: { start: at, end: at },
      createdAt: at,
      startedAt: at,
      endedAt: ended,
      idleMs: 0,
      note: null,
      key: null,
      priority: 0,
      labels: {},
      runAt: null,
      backfillId: null,
      late: false,
      taskCounts: failed ? { success: taskIds.length - 1, failed: 1 } : { success: taskIds.length },
    },
  };
  return [run, { kind: "instances", ...of, page: 0, runId, instances }];
}

/** A failed run also leaves a row in each of the other tables that a list reads. */
function troubleRecords(dagId: string, { runSeq, atMs }: SeedRound): HistoryRecord[] {
  const of = { dagId, runSeq, taskId: taskIds.at(-1) ?? "", mapIndex: -1 };
  const at = iso(atMs);
  const tried = { tryNumber: 1, startedAt: at };
  const bounds = { wakeAt: at, maxReschedules: 1, timeoutAt: null };
  return [
    { kind: "log", ...of, token: 1, part: 0, tryNumber: 1, lines: [[atMs, "error", error.message]] },
    {
      kind: "try",
      ...of,
      view: { ...tried, state: "failed", endedAt: at, rescheduleCount: 1, retryReason: null, error, ranOn: "queue" },
    },
    {
      kind: "reschedule",
      ...of,
      token: 1,
      view: { ...tried, ...bounds, source: "policy", count: 1, reason: "Busy", rescheduledAt: at },
    },
    { kind: "audit", id: `${dagId}/${runSeq}`, atMs, actor: "operator", action: "run.clear", dagId, detail: "" },
    { kind: "skippedTicks", dagId, firstMs: atMs + 1, lastMs: atMs + 1, count: 1, reason: "The DAG was paused." },
    { kind: "circuitEvent", name: `shared/${dagId}`, seq: runSeq, atMs, event: "opened", reason: error.message },
  ];
}

/** Each has a key and two labels. The older half have ids of their own, and the newer half a webhook's. */
export function seedCrowd(db: D1Database, { first, count, total, lastMs }: SeedCrowd): Promise<void> {
  const records = Array.from({ length: count }, (_, offset) => {
    const index = first + offset;
    const made = { runSeq: total + index, atMs: lastMs - (total - index) * CROWD_GAP_MS };
    const [run] = runRecords(fleetDagId(index % 2), made, index % FAILS_ONE_IN === 0);
    const tenant = index % 4 < 2 ? "acme" : `tenant-${index % 9_973}`;
    const runId = index < total / 2 ? `import-${index}` : `webhook__${crowdDeliveryId(index)}`;
    const labels = { tenant, region: index % 3 === 0 ? "eu" : "us" };
    return { ...run, summary: { ...run.summary, runId, key: tenant, labels } };
  });
  return writeHistory(db, records);
}

export function seedHistory(db: D1Database, round: SeedRound): Promise<void> {
  const records = Array.from({ length: round.dags }, (_, index) => {
    const dagId = fleetDagId(index);
    const failed = (index + round.runSeq) % FAILS_ONE_IN === 0;
    return [...runRecords(dagId, round, failed), ...(failed ? troubleRecords(dagId, round) : [])];
  });
  return writeHistory(db, records.flat());
}
