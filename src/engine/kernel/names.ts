// Names of objects and runs. DAG, task and pool names hold no "/", so these cannot collide.
import type { CircuitSpec, TaskSpec } from "../../contract/spec.ts";

/** The DagObject that carries work which belongs to no DAG. A DAG's id cannot start with "$". */
export const SYSTEM_DAG = "$bide";

/** Starts the id of every scheduled or backfilled run, and of no other. */
export const TICK_PREFIX = "scheduled__";

export const tickRunId = (tickMs: number): string => TICK_PREFIX + new Date(tickMs).toISOString().replace(".000Z", "Z");

export const taskObjectName = (dagId: string, taskId: string): string => `task/${dagId}/${taskId}`;

export const poolObjectName = (pool: string): string => `pool/${pool}`;

export function circuitObjectName(dagId: string, taskId: string, circuit: CircuitSpec, splitKey?: string): string {
  if (circuit.sharedKey !== undefined) return `shared/${circuit.sharedKey}`;
  const own = taskObjectName(dagId, taskId);
  return splitKey === undefined ? own : `${own}/${splitKey}`;
}

export interface CircuitOwner {
  /** Null for a shared circuit. */
  dagId: string | null;
  taskId: string | null;
  key: string | null;
}

export function circuitOwner(name: string): CircuitOwner {
  const [kind, ...parts] = name.split("/");
  if (kind === "shared") return { dagId: null, taskId: null, key: parts.join("/") };
  const [dagId = null, taskId = null, ...key] = parts;
  return { dagId, taskId, key: key.length > 0 ? key.join("/") : null };
}

/** The TaskObjects that a task asks before it starts, less a circuit whose name only its `key` can tell. */
export function guardsOf(dagId: string, spec: TaskSpec | undefined): string[] | undefined {
  if (!spec?.circuit && spec?.pool === undefined) return undefined;
  const { id, circuit, pool } = spec;
  return [
    ...(circuit && !circuit.split ? [circuitObjectName(dagId, id, circuit)] : []),
    ...(pool === undefined ? [] : [poolObjectName(pool)]),
  ];
}

export function isGuardedBy(dagId: string, spec: TaskSpec, name: string): boolean {
  if (spec.circuit?.split && name.startsWith(circuitObjectName(dagId, spec.id, spec.circuit, ""))) return true;
  return guardsOf(dagId, spec)?.includes(name) ?? false;
}
