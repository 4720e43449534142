import type { DeleteRunRecord, HistoryRecord } from "../../contract/history.ts";

type StoredRecord = Exclude<HistoryRecord, DeleteRunRecord>;
export type RecordKind = StoredRecord["kind"];
export type RecordOf<Kind extends RecordKind> = Extract<StoredRecord, { kind: Kind }>;

function uniqueKey(record: StoredRecord): (string | number)[] {
  switch (record.kind) {
    case "run":
      return [record.dagId, record.runSeq];
    case "instances":
      return [record.dagId, record.runSeq, record.page];
    case "try":
      return [record.dagId, record.runSeq, record.taskId, record.mapIndex, record.view.tryNumber];
    case "reschedule":
      return [record.dagId, record.runSeq, record.taskId, record.mapIndex, record.token];
    case "log":
      return [record.dagId, record.runSeq, record.taskId, record.mapIndex, record.token, record.part];
    case "dag":
      return [record.dagId];
    case "skippedTicks":
      return [record.dagId, record.firstMs];
    case "audit":
      return [record.id];
    case "circuit":
      return [record.name];
    case "circuitEvent":
      return [record.name, record.seq];
  }
}

/** A stored row is replaced only by a record of a higher rank. */
function rankOf(record: StoredRecord): number {
  if (record.kind === "skippedTicks") return record.count;
  return "version" in record ? record.version : 0;
}

/** Stands in for D1, under the rules that the records state. */
export class MemoryHistory {
  readonly #rows = new Map<string, StoredRecord>();

  write(records: HistoryRecord[]): void {
    for (const record of records) {
      if (record.kind === "deleteRun") continue;
      const key = `${record.kind}\0${uniqueKey(record).join("\0")}`;
      const stored = this.#rows.get(key);
      if (!stored || rankOf(record) > rankOf(stored)) this.#rows.set(key, record);
    }
    for (const record of records) if (record.kind === "deleteRun") this.#deleteRun(record);
  }

  /** In the order in which they were first written. */
  read<Kind extends RecordKind>(kind: Kind): RecordOf<Kind>[] {
    return [...this.#rows.values()].filter((row): row is RecordOf<Kind> => row.kind === kind);
  }

  #deleteRun({ dagId, runSeq }: DeleteRunRecord): void {
    for (const [key, row] of this.#rows) {
      if ("runSeq" in row && row.runSeq === runSeq && row.dagId === dagId) this.#rows.delete(key);
    }
  }
}
