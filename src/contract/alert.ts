export type AlertKind =
  | "run_failed"
  | "run_degraded"
  | "run_late"
  | "run_never_started"
  | "dag_paused"
  | "circuit_opened"
  | "circuit_closed"
  | "storage_filling"
  | "storage_full";

export interface Alert {
  /** The same on every delivery of this alert. */
  id: string;
  kind: AlertKind;
  message: string;
  /** ISO 8601. */
  at: string;
  dagId?: string;
  runId?: string;
  taskId?: string;
}
