import type { InstanceAddress } from "../../../contract/protocol.ts";
import type { Dag } from "../dag.ts";
import type { Instance } from "../model/run.ts";

/** The instance, if this token is its lease. A lease is always in memory. */
export function leased({ runs }: Dag, { runId, taskId, mapIndex, token }: InstanceAddress): Instance | undefined {
  const instance = runs.inMemory(runId)?.find(taskId, mapIndex);
  return instance?.lease?.token === token ? instance : undefined;
}
