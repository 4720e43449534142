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
export type { CircuitState, RunState, TaskState } from "../contract/states.ts";
export type { ErrorView as TaskError, Page, WaitingOn } from "../contract/views/common.ts";
export type { BackfillView as Backfill } from "../contract/views/dag.ts";
export type { CircuitView as Circuit, PoolView as Pool } from "../contract/views/guards.ts";
export type {
  InstanceRef as TaskInstanceRef,
  InstanceView as TaskInstance,
  LogLineView as LogLine,
  RescheduleView as Reschedule,
  TryView as Try,
} from "../contract/views/instance.ts";
export type { GraphTask, RunSummary, RunView as Run } from "../contract/views/run.ts";
