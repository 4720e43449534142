/** What a section tells its Worker, as JSON in the variable BENCH. */
export interface BenchSettings {
  metered?: boolean;
  retention?: `${number}s`;
  /** The number of DAGs in the fleet. */
  fleet?: number;
  /** When every DAG of the fleet is due. Default: not for months. */
  fleetDueMs?: number;
  /** From 1 to 12. The clock of a Worker that is starting reads 1970. */
  farMonth?: number;
  /** Adds a DAG that is due every two seconds. */
  ticking?: boolean;
}

export const WEBHOOK_SECRET = `whsec_${btoa("only for the local benchmark")}`;

/** The graph of the `width` workloads: one that no tuning has seen. */
export const WIDTH_LEVELS = [2, 4, 1];
export const TASK_COUNTS = [50, 500, 5_000];
export const WIDTH_DAGS = 200;
export const FLEET_LEVELS = [1, 3, 1];

export const fleetDagId = (index: number): string => `fleet-${String(index).padStart(4, "0")}`;
