// What objects hand to history. Every record can be written twice, or late, without harm.
import type { CircuitSpec } from "./spec.ts";
import type { LogLevel, RunState, TaskCounts, TaskState } from "./states.ts";
import type { ErrorView } from "./views/common.ts";
import type { CircuitEventKind } from "./views/guards.ts";
import type { RescheduleView, TryView } from "./views/instance.ts";
import type { RunSummary } from "./views/run.ts";

/** `runSeq` is never used again, even when a deleted run's id is. */
interface OfRun {
  dagId: string;
  runSeq: number;
}

interface OfInstance extends OfRun {
  taskId: string;
  mapIndex: number;
}

/** A stored row is replaced only by one with a higher version. */
interface Versioned {
  version: number;
}

export interface RunRecord extends OfRun, Versioned {
  kind: "run";
  summary: RunSummary;
  graphId: number;
  /** One of `stateLetters` for each task, in the graph's order. Empty while the run has not started. */
  taskStates: string;
  /** The task that has been waiting longest for something other than another task. */
  longestWait: { taskId: string; since: string; reason: string } | null;
}

export interface StoredInstance {
  taskId: string;
  mapIndex: number;
  state: TaskState;
  tryNumber: number;
  rescheduleCount?: number;
  startedAtMs?: number;
  endedAtMs?: number;
  retryReason?: string;
  note?: string;
  error?: ErrorView;
  ranOn?: string;
}

/** Up to 64 instances, each with its latest try, in one row: rows are what D1 bills. */
export interface InstancePageRecord extends OfRun, Versioned {
  kind: "instances";
  page: number;
  runId: string;
  instances: StoredInstance[];
}

/** A try that a retry or a clear has replaced. Unique by instance and try number. */
export interface TryRecord extends OfInstance {
  kind: "try";
  view: TryView;
}

/** Unique by instance and token, which also gives the order. */
export interface RescheduleRecord extends OfInstance {
  kind: "reschedule";
  token: number;
  view: RescheduleView;
}

export type LogLine = [atMs: number, level: LogLevel, message: string];

/** Unique by instance, token and part, which also give the order. */
export interface LogRecord extends OfInstance {
  kind: "log";
  token: number;
  part: number;
  tryNumber: number;
  lines: LogLine[];
}

/** Removes the run with its instances, tries, reschedules and logs. Applied after the rest of its batch. */
export interface DeleteRunRecord extends OfRun {
  kind: "deleteRun";
  logicalDate: string;
}

export type StorageLevel = "filling" | "full";

export interface DagStatus {
  paused: boolean;
  pausedReason: string | null;
  nextTickMs: number | null;
  /** The timetable that the object last saw, or "" for none. */
  scheduleSignature: string;
  /** The circuits and pools of the code that the object last saw, while anything is parked on them. */
  guardsSignature?: string;
  /** Counters since the DAG was first seen. */
  finishedRuns: Partial<Record<RunState, number>>;
  finishedTasks: TaskCounts;
  /** How long the latest ticket took to be picked up. */
  queueDelayMs: number;
  /** The age of the oldest change that history had not got. */
  historyLagMs: number;
  /** What its object holds. */
  storageBytes?: number;
  storageLevel?: StorageLevel;
}

export interface DagRecord extends Versioned {
  kind: "dag";
  dagId: string;
  status: DagStatus;
}

/** `count` ticks in a row that got no run. Unique by DAG and `firstMs`. */
export interface SkippedTicksRecord {
  kind: "skippedTicks";
  dagId: string;
  firstMs: number;
  lastMs: number;
  count: number;
  reason: string;
}

/** Unique by `id`. */
export interface AuditRecord {
  kind: "audit";
  id: string;
  atMs: number;
  actor: string;
  /** Such as "run.cancel" or "circuit.reset". */
  action: string;
  dagId?: string;
  runId?: string;
  detail: string;
}

export interface CircuitSnapshot {
  spec: CircuitSpec;
  failuresMs: number[];
  open?: { atMs: number; reason: string; resetAfterMs?: number };
  waiting: number;
}

/** Unique by `name`, the TaskObject's. `describeCircuit` turns the snapshot into a view at a given time. */
export interface CircuitRecord extends Versioned {
  kind: "circuit";
  name: string;
  snapshot: CircuitSnapshot;
}

/** Unique by `name` and `seq`. */
export interface CircuitEventRecord {
  kind: "circuitEvent";
  name: string;
  seq: number;
  atMs: number;
  event: CircuitEventKind;
  reason: string;
  actor?: string;
}

export type HistoryRecord =
  | RunRecord
  | InstancePageRecord
  | TryRecord
  | RescheduleRecord
  | LogRecord
  | DeleteRunRecord
  | DagRecord
  | SkippedTicksRecord
  | AuditRecord
  | CircuitRecord
  | CircuitEventRecord;
