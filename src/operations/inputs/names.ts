import { type Asset, isAsset } from "../../define/asset.ts";
import type { DagDefinition, TaskDefinition } from "../../define/definition.ts";
import { suggest } from "../../define/options/suggest.ts";
import { SYSTEM_DAG } from "../../engine/kernel/names.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { dagStatuses } from "../../history/queries/dags.ts";
import type { Service } from "../service.ts";

/** Looks a name up, or refuses it and offers the nearest one. `missing` is the refusal's sentence up to the name. */
export function lookUp<Value>(known: ReadonlyMap<string, Value>, name: string, missing: string): Value {
  const found = known.get(name);
  if (found !== undefined) return found;
  throw new Refusal("not_found", `${missing} ${show(name)}. ${suggest(name, [...known.keys()])}`);
}

/** For what needs the DAG's code. Comes before any call to its object, which a mistyped name would create. */
export const findDag = (service: Service, dagId: string): DagDefinition =>
  lookUp(service.definitions.dags, dagId, "There is no DAG");

export const findTask = (dag: DagDefinition, taskId: string): TaskDefinition =>
  lookUp(dag.tasks, taskId, `DAG "${dag.spec.id}" has no task`);

export const assetName = (asset: Asset | string): string => (isAsset(asset) ? asset.asset : asset);

/** For what needs no code: a DAG that was removed from the code keeps its runs, and history remembers its name. */
export async function requireKnownDag(service: Service, dagId: string): Promise<void> {
  if (service.definitions.dags.has(dagId)) return;
  const isRemoved = dagId !== SYSTEM_DAG && (await service.history(dagStatuses, [dagId])).has(dagId);
  if (!isRemoved) findDag(service, dagId);
}
