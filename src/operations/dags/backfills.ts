import type { Answer, Input } from "../../contract/routes/index.ts";
import type { BackfillView } from "../../contract/views/dag.ts";
import { findDag, requireKnownDag } from "../inputs/names.ts";
import { readRange } from "../inputs/times.ts";
import type { Scope } from "../service.ts";

export async function startBackfill(
  scope: Scope,
  { dagId, body: { from, to, ...options } }: Input<"startBackfill">,
): Promise<Answer<"startBackfill">> {
  const range = readRange(from, to, findDag(scope, dagId).timezone);
  return scope.callDag(dagId, "startBackfill", { ...range, ...options, actor: scope.actor });
}

export async function listBackfills(
  scope: Scope,
  { dagId, query }: Input<"listBackfills">,
): Promise<Answer<"listBackfills">> {
  await requireKnownDag(scope, dagId);
  return scope.callDag(dagId, "listBackfills", query);
}

export async function getBackfill(
  scope: Scope,
  { dagId, backfillId }: Input<"getBackfill">,
): Promise<Answer<"getBackfill">> {
  await requireKnownDag(scope, dagId);
  return scope.callDag(dagId, "getBackfill", { backfillId });
}

const steering =
  (action: "pause" | "resume" | "cancel") =>
  async (scope: Scope, { dagId, backfillId }: Input<"pauseBackfill">): Promise<BackfillView> => {
    await requireKnownDag(scope, dagId);
    return scope.callDag(dagId, "steerBackfill", { backfillId, action, actor: scope.actor });
  };

export const pauseBackfill = steering("pause");
export const resumeBackfill = steering("resume");
export const cancelBackfill = steering("cancel");
