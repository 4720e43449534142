import type { DagCommands, OutputOf } from "../../contract/commands.ts";
import type { Answer, Input } from "../../contract/routes/index.ts";
import { isTaskFinished } from "../../contract/states.ts";
import * as stored from "../../history/queries/instances.ts";
import { requireKnownDag } from "../inputs/names.ts";
import { readFresh } from "../reading/fresh.ts";
import type { Scope } from "../service.ts";

/** An instance is read before its history, so that history then holds all that had happened to it by then. */
async function findInstance(
  scope: Scope,
  { dagId, runId, taskId, query }: Input<"getTaskInstance">,
): Promise<OutputOf<DagCommands["getInstance"]>> {
  await requireKnownDag(scope, dagId);
  return scope.callDag(dagId, "getInstance", { runId, taskId, mapIndex: query.mapIndex });
}

export async function listTaskInstances(
  scope: Scope,
  { dagId, runId, query: { outputs, ...query } }: Input<"listTaskInstances">,
): Promise<Answer<"listTaskInstances">> {
  await requireKnownDag(scope, dagId);
  return scope.callDag(dagId, "listInstances", { ...query, runId, withoutOutputs: outputs === false });
}

export async function getTaskInstance(
  scope: Scope,
  input: Input<"getTaskInstance">,
): Promise<Answer<"getTaskInstance">> {
  return (await findInstance(scope, input)).instance;
}

export async function listTries(scope: Scope, input: Input<"listTries">): Promise<Answer<"listTries">> {
  const { dagId, taskId, query } = input;
  const { runSeq, latestTry } = await findInstance(scope, input);
  return readFresh(scope, dagId, () => scope.history(stored.listTries, { ...query, dagId, runSeq, taskId }, latestTry));
}

export async function listSteps(
  scope: Scope,
  { dagId, runId, taskId, query: { outputs, ...query } }: Input<"listSteps">,
): Promise<Answer<"listSteps">> {
  await requireKnownDag(scope, dagId);
  return scope.callDag(dagId, "listSteps", { ...query, runId, taskId, withoutOutputs: outputs === false });
}

export async function listReschedules(
  scope: Scope,
  input: Input<"listReschedules">,
): Promise<Answer<"listReschedules">> {
  const { dagId, taskId, query } = input;
  const { runSeq } = await findInstance(scope, input);
  return readFresh(scope, dagId, () => scope.history(stored.listReschedules, { ...query, dagId, runSeq, taskId }));
}

export async function listLogs(scope: Scope, input: Input<"listLogs">): Promise<Answer<"listLogs">> {
  const { dagId, taskId, query } = input;
  const { runSeq, instance } = await findInstance(scope, input);
  const page = await readFresh(scope, dagId, () => scope.history(stored.listLogs, { ...query, dagId, runSeq, taskId }));
  return { ...page, finished: isTaskFinished(instance.state) && !page.stale && page.nextCursor === null };
}
