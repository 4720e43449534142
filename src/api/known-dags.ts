import { dagStatuses } from "../history/queries/dags.ts";
import { SYSTEM_DAG } from "../engine/kernel/names.ts";
import { findDag } from "../operations/service.ts";
import type { Scope } from "./route.ts";

/** Refuses a name that neither the code nor history knows. A DAG that was removed from the code keeps its runs. */
export async function requireKnownDag({ service, history }: Scope, dagId: string): Promise<void> {
  if (service.definitions.dags.has(dagId)) return;
  const isRemoved = dagId !== SYSTEM_DAG && (await history(dagStatuses, [dagId])).has(dagId);
  if (!isRemoved) findDag(service, dagId);
}

/** Comes before reading a DAG's history, so that a client finds what it has just done or seen. */
export async function syncDag(scope: Scope, dagId: string): Promise<void> {
  await requireKnownDag(scope, dagId);
  await scope.service.callDag(dagId, "syncHistory", null);
}

export const timezoneOf = ({ service }: Scope, dagId: string | undefined): string =>
  service.definitions.dags.get(dagId ?? "")?.timezone ?? "UTC";
