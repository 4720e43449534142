import type { InstanceAddress } from "../../contract/protocol.ts";

/** An instance, as a TaskObject knows it. */
export interface Caller extends InstanceAddress {
  dagId: string;
}

export const callerOf = (dagId: string, { runId, taskId, mapIndex, token }: InstanceAddress): Caller => ({
  dagId,
  runId,
  taskId,
  mapIndex,
  token,
});

export const instanceKey = ({ dagId, runId, taskId, mapIndex }: Caller): string =>
  `${dagId}/${runId}/${taskId}/${mapIndex}`;
