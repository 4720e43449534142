import type { DeleteRunRecord, HistoryRecord, RunRecord } from "../contract/history.ts";
import { BulkBatch, bulkDelete, bulkInsert, bulkStatement } from "./bulk.ts";
import { ensureMigrated } from "./migrate.ts";
import {
  audit,
  circuitEvents,
  circuits,
  dags,
  instancePages,
  logChunks,
  replacedTries,
  reschedules,
  runLabels,
  runs,
  skippedTicks,
} from "./schema.ts";

const put = {
  run: bulkInsert(runs, runs.version, [runs.runId, runs.key]),
  label: bulkInsert(runLabels),
  instances: bulkInsert(instancePages, instancePages.version),
  try: bulkInsert(replacedTries),
  reschedule: bulkInsert(reschedules),
  log: bulkInsert(logChunks),
  dag: bulkInsert(dags, dags.version),
  skippedTicks: bulkInsert(skippedTicks, skippedTicks.count),
  audit: bulkInsert(audit),
  circuit: bulkInsert(circuits, circuits.version),
  circuitEvent: bulkInsert(circuitEvents),
};

type RunKey = [dagId: string, logicalDate: string, runSeq: number];

/** A run whose `key` function threw gets its key after its first record. */
const setKey = bulkStatement<[...RunKey, key: string]>(`
  update runs set ordering_key = given.value ->> 3 from json_each(?) as given
  where (dag_id, logical_date, run_seq) = (given.value ->> 0, given.value ->> 1, given.value ->> 2)
    and ordering_key is null`);

/** Before the run's own row goes, which names them. */
const deleteLabels = bulkStatement<RunKey>(`
  delete from run_labels where (dag_id, label, logical_date, run_seq) in (
    select dag_id, label.key || ':' || label.value, logical_date, run_seq
    from json_each(?) as given cross join runs cross join json_each(runs.labels) as label
    where (dag_id, logical_date, run_seq) = (given.value ->> 0, given.value ->> 1, given.value ->> 2))`);

const deleteRun = bulkDelete(runs, [runs.dagId, runs.logicalDate, runs.runSeq]);

// No foreign keys: D1 cannot switch them off, so a migration that rebuilt `runs` would cascade and empty these.
const deleteParts = [instancePages, replacedTries, reschedules, logChunks].map((table) =>
  bulkDelete(table, [table.dagId, table.runSeq]),
);

/** One D1 call, all or nothing. Writing a record again, or after a newer one, changes nothing. */
export async function writeHistory(db: D1Database, records: HistoryRecord[]): Promise<void> {
  if (records.length === 0) return;
  const batch = new BulkBatch();
  for (const record of records) {
    if (record.kind !== "deleteRun") addRecord(batch, record);
  }
  for (const record of records) {
    if (record.kind === "deleteRun") addDeletion(batch, record);
  }
  await ensureMigrated(db);
  await db.batch(batch.prepare(db));
}

function addRecord(batch: BulkBatch, record: Exclude<HistoryRecord, DeleteRunRecord>): void {
  switch (record.kind) {
    case "run":
      return addRun(batch, record);
    case "instances":
      return batch.add(put.instances, record);
    case "try":
      return batch.add(put.try, { ...record, ...record.view });
    case "reschedule":
      return batch.add(put.reschedule, { ...record, ...record.view });
    case "log":
      return batch.add(put.log, record);
    case "dag":
      return batch.add(put.dag, { ...record, dueAtMs: record.status.paused ? null : record.status.nextTickMs });
    case "skippedTicks":
      return batch.add(put.skippedTicks, record);
    case "audit":
      return batch.add(put.audit, record);
    case "circuit": {
      const { open } = record.snapshot;
      return batch.add(put.circuit, { ...record, openedAtMs: open?.atMs, resetAfterMs: open?.resetAfterMs });
    }
    case "circuitEvent":
      return batch.add(put.circuitEvent, record);
  }
}

function addRun(batch: BulkBatch, record: RunRecord): void {
  const row = runRow(record);
  const { dagId, logicalDate, runSeq, key, labels } = row;
  batch.add(put.run, row);
  if (key) batch.add(setKey, [dagId, logicalDate, runSeq, key]);
  for (const [name, value] of Object.entries(labels ?? {})) {
    batch.add(put.label, { dagId, label: `${name}:${value}`, logicalDate, runSeq });
  }
}

function runRow({ summary, runSeq, version, graphId, taskStates, longestWait }: RunRecord): typeof runs.$inferInsert {
  return {
    runSeq,
    version,
    graphId,
    taskStates,
    longestWait,
    waitingSince: longestWait?.since,
    intervalStart: summary.dataInterval.start,
    intervalEnd: summary.dataInterval.end,
    ...summary,
  };
}

function addDeletion(batch: BulkBatch, { dagId, runSeq, logicalDate }: DeleteRunRecord): void {
  batch.add(deleteLabels, [dagId, logicalDate, runSeq]);
  batch.add(deleteRun, [dagId, logicalDate, runSeq]);
  for (const statement of deleteParts) batch.add(statement, [dagId, runSeq]);
}
