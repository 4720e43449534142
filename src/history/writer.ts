import type { DeleteRunRecord, HistoryRecord, RunRecord } from "../contract/history.ts";
import { BulkBatch, bulkDelete, bulkInsert } from "./bulk.ts";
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
  runs,
  skippedTicks,
} from "./schema.ts";

const put = {
  run: bulkInsert(runs, runs.version),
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
      return batch.add(put.run, runRow(record));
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
  batch.add(deleteRun, [dagId, logicalDate, runSeq]);
  for (const statement of deleteParts) batch.add(statement, [dagId, runSeq]);
}
