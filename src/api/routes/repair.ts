import type { ClearInput, RunChange as Change } from "../../contract/commands.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { listRuns } from "../../history/queries/runs.ts";
import { readRange } from "../../operations/inputs.ts";
import { markTask } from "../../operations/runs.ts";
import { findDag, findTask, type Service } from "../../operations/service.ts";
import { requireKnownDag, syncDag } from "../known-dags.ts";
import { OPERATORS, route } from "../route.ts";
import {
  type BulkClear,
  bulkClearBody,
  bulkClearView,
  cancelBody,
  clearBody,
  markBody,
  type RunChange,
  runChangeView,
} from "../schemas/runs.ts";

const RUN = "/api/v1/dags/{dagId}/runs/{runId}";
const RUNS_PER_BULK_CLEAR = 500;

const flatten = ({ run, ...change }: Change): RunChange => ({ ...run, ...change });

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

export const repairRoutes = [
  route(
    {
      id: "cancelRun",
      method: "post",
      path: `${RUN}/cancel`,
      summary: "Cancel a run",
      allow: OPERATORS,
      body: cancelBody,
      response: runChangeView,
    },
    async (call) => {
      const { service, path, body, identity } = call;
      await requireKnownDag(call, path.dagId);
      const input = { runId: path.runId, note: service.mask(body.note), actor: identity.actor };
      return flatten(await service.callDag(path.dagId, "cancel", input));
    },
  ),
  route(
    {
      id: "clearRun",
      method: "post",
      path: `${RUN}/clear`,
      summary: "Clear tasks of a run, so that they run again",
      allow: OPERATORS,
      body: clearBody,
      response: runChangeView,
    },
    async ({ service, path: { dagId, runId }, body, identity }) => {
      findDag(service, dagId);
      return flatten(await service.callDag(dagId, "clear", { ...body, runId, actor: identity.actor }));
    },
  ),
  route(
    {
      id: "clearRuns",
      method: "post",
      path: "/api/v1/dags/{dagId}/runs/clear",
      summary: `Clear tasks in a range of runs, ${RUNS_PER_BULK_CLEAR} runs a request`,
      allow: OPERATORS,
      body: bulkClearBody,
      response: bulkClearView,
    },
    async (call) => {
      const {
        service,
        history,
        path: { dagId },
        identity,
      } = call;
      const { from, to, states, cursor, ...options } = call.body;
      const dag = findDag(service, dagId);
      for (const taskId of options.taskIds ?? []) findTask(dag, taskId);
      const range = readRange(from, to, dag.timezone);
      await syncDag(call, dagId);
      // Oldest first, which is the order that dependsOnPast needs them to run in.
      const query = { ...range, dagId, states, cursor, limit: RUNS_PER_BULK_CLEAR, oldestFirst: true };
      const page = await history(listRuns, query);
      const items: BulkClear["items"] = [];
      for (const { runId } of page.items) {
        items.push(await clearOneOfMany(service, dagId, { ...options, runId, actor: identity.actor }));
      }
      return { items, nextCursor: page.nextCursor };
    },
  ),
  route(
    {
      id: "markTask",
      method: "post",
      path: `${RUN}/taskInstances/{taskId}/mark`,
      summary: "Mark a task instance success, failed or skipped",
      allow: OPERATORS,
      body: markBody,
      response: runChangeView,
    },
    async (call) => {
      const { dagId, ...instance } = call.path;
      const { mapIndex = -1, ...body } = call.body;
      await requireKnownDag(call, dagId);
      const input = { ...instance, ...body, mapIndex, actor: call.identity.actor };
      return flatten(await markTask(call.service, dagId, input));
    },
  ),
  route(
    {
      id: "deleteRun",
      method: "delete",
      path: RUN,
      summary: "Delete a finished run with its tries and logs",
      allow: OPERATORS,
    },
    async (call) => {
      const { dagId, runId } = call.path;
      await requireKnownDag(call, dagId);
      await call.service.callDag(dagId, "deleteRun", { runId, actor: call.identity.actor });
    },
  ),
];
