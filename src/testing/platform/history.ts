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

/** D1 bills index entries as rows. These are the usual ones of src/history/schema.ts, less the rare partial ones. */
function billedRows(record: StoredRecord, isWhole: boolean): number {
  if (record.kind === "run") {
    const { state, key, labels } = record.summary;
    return (state === "success" ? 2 : 4) + (isWhole ? Number(key !== null) + Object.keys(labels).length : 0);
  }
  return ["audit", "skippedTicks", "circuitEvent"].includes(record.kind) ? 2 : 1;
}

const runKey = ({ dagId, runSeq }: { dagId: string; runSeq: number }): string => `${dagId}\0${runSeq}`;

/** Stands in for D1, under the rules that the records state. */
export class MemoryHistory {
  readonly #tables = new Map<RecordKind, Map<string, StoredRecord>>();
  readonly #rowsOfRuns = new Map<string, [kind: RecordKind, key: string][]>();

  /** Returns how many rows D1 would bill. */
  write(records: HistoryRecord[]): number {
    let rows = 0;
    for (const record of records) {
      if (record.kind === "deleteRun") continue;
      // A run's key and labels are written with its first record only.
      const isFirst = record.kind === "run" && !this.#table("run").has(uniqueKey(record).join("\0"));
      if (this.#put(record)) rows += billedRows(record, isFirst);
    }
    for (const record of records) if (record.kind === "deleteRun") rows += this.#deleteRun(record);
    return rows;
  }

  /** In the order in which they were first written. */
  read<Kind extends RecordKind>(kind: Kind): RecordOf<Kind>[] {
    return [...this.#table(kind).values()] as RecordOf<Kind>[];
  }

  #table(kind: RecordKind): Map<string, StoredRecord> {
    const table = this.#tables.get(kind) ?? new Map<string, StoredRecord>();
    this.#tables.set(kind, table);
    return table;
  }

  /** Returns whether it changed anything. */
  #put(record: StoredRecord): boolean {
    const table = this.#table(record.kind);
    const key = uniqueKey(record).join("\0");
    const stored = table.get(key);
    if (stored && rankOf(record) <= rankOf(stored)) return false;
    table.set(key, record);
    if (stored || !("runSeq" in record)) return true;
    const rows = this.#rowsOfRuns.get(runKey(record)) ?? [];
    rows.push([record.kind, key]);
    this.#rowsOfRuns.set(runKey(record), rows);
    return true;
  }

  #deleteRun(run: DeleteRunRecord): number {
    let rows = 0;
    for (const [kind, key] of this.#rowsOfRuns.get(runKey(run)) ?? []) {
      rows += billedRows(this.#table(kind).get(key) as StoredRecord, true);
      this.#table(kind).delete(key);
    }
    this.#rowsOfRuns.delete(runKey(run));
    return rows;
  }
}
