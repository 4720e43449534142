export { type Client, createClient } from "./client.ts";
export { ProblemError } from "./problem-error.ts";
export type { ClientOptions, Reply } from "./transport.ts";

export type { BackfillRequest } from "../contract/routes/backfills.ts";
export type { CircuitEvent, OpenCircuitRequest, Replay } from "../contract/routes/circuits.ts";
export type { DagList, Grid, SkippedTicks } from "../contract/routes/dags.ts";
export type { Logs } from "../contract/routes/instances.ts";
export type { BulkClear, BulkClearRequest, ClearRequest, MarkRequest, RunChange } from "../contract/routes/repair.ts";
export type { Role } from "../contract/routes/route.ts";
export type { Batch, KeyQueue, Timeline, TriggerRequest } from "../contract/routes/runs.ts";
export type { Identity } from "../contract/routes/session.ts";
export type { EventReceipt } from "../contract/routes/signals.ts";
export type { AuditEntry, Check, Diagnostics, Overview, Timings } from "../contract/routes/system.ts";
export type { CircuitState, RunState, TaskState } from "../contract/states.ts";
export type { ErrorView as TaskError, Fault, Page, Problem, WaitingOn } from "../contract/views/common.ts";
export type { BackfillView as Backfill } from "../contract/views/dag.ts";
export type { Dag, DagSummary, DagTask } from "../contract/views/definition.ts";
export type { CircuitView as Circuit, PoolView as Pool } from "../contract/views/guards.ts";
export type {
  InstanceRef as TaskInstanceRef,
  InstanceView as TaskInstance,
  LogLineView as LogLine,
  RescheduleView as Reschedule,
  TryView as Try,
} from "../contract/views/instance.ts";
export type { GraphTask, RunSummary, RunView as Run } from "../contract/views/run.ts";
export type { StateEntry, StepView as Step } from "../contract/views/steps.ts";
