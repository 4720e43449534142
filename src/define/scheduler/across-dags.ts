// The checks that need every DAG at once.
import type { CircuitSpec, DagSpec, PoolSpec } from "../../contract/spec.ts";
import { DefinitionError } from "../errors.ts";
import { suggest } from "../options/suggest.ts";
import { dagPlace, taskPlace } from "../task/adder.ts";

export function checkPools(dags: DagSpec[], pools: Map<string, PoolSpec>): void {
  for (const dag of dags) {
    const task = dag.tasks.find(({ pool }) => pool !== undefined && !pools.has(pool));
    if (task?.pool === undefined) continue;
    const hint = suggest(task.pool, [...pools.keys()]);
    throw new DefinitionError(
      taskPlace(dag.id, task.id),
      `unknown pool "${task.pool}". ${hint} Pools are declared in the scheduler's "pools" option.`,
    );
  }
}

const sharedSettings = {
  maxFailures: "maxFailures",
  windowMs: "window",
  resetDelayMs: "resetDelay",
  whenOpen: "whenOpen",
  maxWaitMs: "maxWait",
  countRetries: "countRetries",
} satisfies Partial<Record<keyof CircuitSpec, string>>;

export function checkSharedCircuits(dags: DagSpec[]): void {
  const firstUsers = new Map<string, { where: string; circuit: CircuitSpec }>();
  for (const dag of dags) {
    for (const { id, circuit } of dag.tasks) {
      if (circuit?.sharedKey === undefined) continue;
      const where = taskPlace(dag.id, id);
      const first = firstUsers.get(circuit.sharedKey) ?? { where, circuit };
      firstUsers.set(circuit.sharedKey, first);
      const fields = Object.keys(sharedSettings) as (keyof typeof sharedSettings)[];
      const differing = fields.find((field) => circuit[field] !== first.circuit[field]);
      if (!differing) continue;
      throw new DefinitionError(
        where,
        `it shares the circuit "${circuit.sharedKey}" with ${first.where}, but their ${sharedSettings[differing]} differs. ` +
          "Keep the settings in one constant.",
      );
    }
  }
}

export function findAssetReaders(dags: DagSpec[]): Map<string, string[]> {
  const readers = new Map<string, string[]>();
  for (const { id, assets } of dags) {
    for (const asset of assets?.names ?? []) readers.set(asset, [...(readers.get(asset) ?? []), id]);
  }
  return readers;
}

export function checkAssetCycles(dags: DagSpec[], readers: Map<string, string[]>): void {
  const updatesOf = new Map(dags.map(({ id, tasks }) => [id, new Set(tasks.flatMap((task) => task.updates))]));
  const cleared = new Set<string>();
  /** From each DAG on the way here to the asset by which the walk left it. */
  const trail = new Map<string, string>();

  function visit(dagId: string): void {
    if (cleared.has(dagId)) return;
    if (trail.has(dagId)) {
      const cycle = [...trail].slice([...trail.keys()].indexOf(dagId));
      const steps = cycle.map(
        ([id, asset], step) => `"${id}" updates "${asset}", which starts "${cycle[step + 1]?.[0] ?? dagId}"`,
      );
      throw new DefinitionError(
        dagPlace(dagId),
        `it would start itself for ever: ${steps.join("; ")}. Remove one of these links.`,
      );
    }
    for (const asset of updatesOf.get(dagId) ?? []) {
      trail.set(dagId, asset);
      for (const reader of readers.get(asset) ?? []) visit(reader);
    }
    trail.delete(dagId);
    cleared.add(dagId);
  }
  for (const { id } of dags) visit(id);
}
