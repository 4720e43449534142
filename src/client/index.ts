export { type Client, createClient } from "./client.ts";
export { ProblemError } from "./problem-error.ts";
export type { ClientOptions, Reply } from "./transport.ts";

export type { Problem } from "../api/schemas/common.ts";
export type { BackfillRequest, Dag, DagList, DagSummary, DagTask, Grid, SkippedTicks } from "../api/schemas/dags.ts";
export type { CircuitEvent, OpenCircuitRequest, Replay } from "../api/schemas/guards.ts";
export type {
  Batch,
  BulkClear,
  BulkClearRequest,
  ClearRequest,
  EventReceipt,
  Logs,
  MarkRequest,
  RunChange,
  Timeline,
  TriggerRequest,
} from "../api/schemas/runs.ts";
export type { AuditEntry, Check, Diagnostics, Identity, Overview, Role } from "../api/schemas/system.ts";
export type { CircuitState, RunState, TaskState } from "../core/states.ts";
export type { ErrorView as TaskError, Page, WaitingOn } from "../core/views/common.ts";
export type { BackfillView as Backfill } from "../core/views/dag.ts";
export type { CircuitView as Circuit, PoolView as Pool } from "../core/views/guards.ts";
export type {
  InstanceRef as TaskInstanceRef,
  InstanceView as TaskInstance,
  LogLineView as LogLine,
  RescheduleView as Reschedule,
  TryView as Try,
} from "../core/views/instance.ts";
export type { GraphTask, RunSummary, RunView as Run } from "../core/views/run.ts";
