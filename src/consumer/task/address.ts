import type { InstanceAddress, Lease } from "../../contract/protocol.ts";

export const addressOf = ({ run, taskId, mapIndex, token }: Lease): InstanceAddress => ({
  runId: run.runId,
  taskId,
  mapIndex,
  token,
});

/** Changes when the instance's steps are dropped. */
export const roundIn = ({ steps, clears = 0 }: Lease): number => steps?.round ?? clears;
