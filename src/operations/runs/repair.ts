import type { ClearInput, RunChange as Change } from "../../contract/commands.ts";
import { limits } from "../../contract/limits.ts";
import type { Answer, Input } from "../../contract/routes/index.ts";
import type { BulkClear, RunChange } from "../../contract/routes/repair.ts";
import { checkTaskEvent } from "../../define/params/check.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { encodeJson } from "../../engine/kernel/values/json.ts";
import { listRuns } from "../../history/queries/runs.ts";
import { findDag, findTask, requireKnownDag } from "../inputs/names.ts";
import { readRange } from "../inputs/times.ts";
import { caughtUp, syncDag } from "../reading/fresh.ts";
import type { Scope, Service } from "../service.ts";

/** For the later pages of a bulk clear, where history has all that the page before changed to catch up with. */
const NEXT_PAGE_SYNC_LIMIT_MS = 20_000;

const flatten = ({ run, ...change }: Change): RunChange => ({ ...run, ...change });

export async function cancelRun(
  scope: Scope,
  { dagId, runId, body }: Input<"cancelRun">,
): Promise<Answer<"cancelRun">> {
  await requireKnownDag(scope, dagId);
  return flatten(await scope.callDag(dagId, "cancel", { runId, note: scope.mask(body.note), actor: scope.actor }));
}

/** Not for a DAG that was removed from the code: its tasks could only fail. */
export async function clearRun(scope: Scope, { dagId, runId, body }: Input<"clearRun">): Promise<Answer<"clearRun">> {
  findDag(scope, dagId);
  return flatten(await scope.callDag(dagId, "clear", { ...body, runId, actor: scope.actor }));
}

/** An older run may lack a task, or be pruned by now. That is no reason to stop half way through the range. */
async function clearOneOfMany(service: Service, dagId: string, input: ClearInput): Promise<BulkClear["items"][number]> {
  try {
    const { changed, joins, leaves } = await service.callDag(dagId, "clear", input);
    return { runId: input.runId, changed: changed.length, joins, leaves, refused: null };
  } catch (error) {
    if (error instanceof Refusal)
      return { runId: input.runId, changed: 0, joins: [], leaves: [], refused: error.message };
    throw error;
  }
}

export async function clearRuns(scope: Scope, { dagId, body }: Input<"clearRuns">): Promise<Answer<"clearRuns">> {
  const { from, to, states, cursor, ...options } = body;
  const dag = findDag(scope, dagId);
  for (const taskId of options.taskIds ?? []) findTask(dag, taskId);
  const range = readRange(from, to, dag.timezone);
  if (!(await caughtUp(scope, syncDag(scope, dagId), cursor === undefined ? undefined : NEXT_PAGE_SYNC_LIMIT_MS))) {
    throw new Refusal(
      "conflict",
      `The history of DAG "${dagId}" is behind, so its list of runs may be wrong, and this request cleared nothing. ` +
        "Try again, or clear the runs by their ids. `bide doctor` looks for the cause.",
    );
  }
  // Oldest first, which is the order that dependsOnPast needs them to run in.
  const query = { ...range, dagId, states, cursor, limit: limits.runsPerBulkClear, oldestFirst: true };
  const page = await scope.history(listRuns, query);
  const items: BulkClear["items"] = [];
  for (const { runId } of page.items) {
    items.push(await clearOneOfMany(scope, dagId, { ...options, runId, actor: scope.actor }));
  }
  return { items, nextCursor: page.nextCursor };
}

export async function markTask(
  scope: Scope,
  { dagId, runId, taskId, body }: Input<"markTask">,
): Promise<Answer<"markTask">> {
  await requireKnownDag(scope, dagId);
  const { state, mapIndex = -1 } = body;
  const task = scope.definitions.dags.get(dagId)?.tasks.get(taskId);
  const isEvent = body.output !== undefined && task?.spec.kind === "event";
  const output = isEvent ? checkTaskEvent(task, body.output) : encodeJson(body.output, "The output");
  const input = { runId, taskId, mapIndex, state, output, note: scope.mask(body.note), actor: scope.actor };
  return flatten(await scope.callDag(dagId, "mark", input));
}

export async function deleteRun(scope: Scope, { dagId, runId }: Input<"deleteRun">): Promise<void> {
  await requireKnownDag(scope, dagId);
  await scope.callDag(dagId, "deleteRun", { runId, actor: scope.actor });
}
