import type { DagCommands, OutputOf } from "../../contract/commands.ts";
import { isTaskFinished } from "../../contract/states.ts";
import { instanceView, rescheduleView, tryView } from "../../contract/views/instance.ts";
import { type InstanceHistoryQuery, listLogs, listReschedules, listTries } from "../../history/queries/instances.ts";
import type { PageQuery } from "../../history/queries/keyset.ts";
import { requireKnownDag } from "../known-dags.ts";
import { type Call, READERS, route } from "../route.ts";
import { pageOf } from "../schemas/common.ts";
import { instancePageQuery, instanceQuery, instancesQuery, logsQuery, logsView } from "../schemas/runs.ts";

const INSTANCE = "/api/v1/dags/{dagId}/runs/{runId}/taskInstances/{taskId}";

type InstanceCall<Query = unknown> = Call<typeof INSTANCE, Query & { mapIndex: number }>;
type Found = OutputOf<DagCommands["getInstance"]>;

async function findInstance(call: InstanceCall): Promise<Found> {
  const { dagId, runId, taskId } = call.path;
  await requireKnownDag(call, dagId);
  return call.service.callDag(dagId, "getInstance", { runId, taskId, mapIndex: call.query.mapIndex });
}

/** The instance is read first, so that history then holds all that had happened to it by then. */
async function findHistory(
  call: InstanceCall<PageQuery>,
): Promise<Found & { query: InstanceHistoryQuery; isCurrent: boolean }> {
  const found = await findInstance(call);
  const isCurrent = await call.service.callDag(call.path.dagId, "syncHistory", null);
  return { ...found, isCurrent, query: { ...call.path, ...call.query, runSeq: found.runSeq } };
}

export const instanceRoutes = [
  route(
    {
      id: "listTaskInstances",
      method: "get",
      path: "/api/v1/dags/{dagId}/runs/{runId}/taskInstances",
      summary: "List a run's task instances",
      allow: READERS,
      query: instancesQuery,
      response: pageOf(instanceView),
    },
    async (call) => {
      const { dagId, runId } = call.path;
      const { outputs, ...query } = call.query;
      await requireKnownDag(call, dagId);
      return call.service.callDag(dagId, "listInstances", { ...query, runId, withoutOutputs: outputs === false });
    },
  ),
  route(
    {
      id: "getTaskInstance",
      method: "get",
      path: INSTANCE,
      summary: "Read a task instance",
      allow: READERS,
      query: instanceQuery,
      response: instanceView,
    },
    async (call) => (await findInstance(call)).instance,
  ),
  route(
    {
      id: "listTries",
      method: "get",
      path: `${INSTANCE}/tries`,
      summary: "List a task instance's tries, oldest first",
      allow: READERS,
      query: instancePageQuery,
      response: pageOf(tryView),
    },
    async (call) => {
      const { query, latestTry } = await findHistory(call);
      return call.history(listTries, query, latestTry);
    },
  ),
  route(
    {
      id: "listReschedules",
      method: "get",
      path: `${INSTANCE}/reschedules`,
      summary: "List a task instance's reschedules, oldest first",
      allow: READERS,
      query: instancePageQuery,
      response: pageOf(rescheduleView),
    },
    async (call) => call.history(listReschedules, (await findHistory(call)).query),
  ),
  route(
    {
      id: "listLogs",
      method: "get",
      path: `${INSTANCE}/logs`,
      summary: "Read or follow a task instance's log",
      allow: READERS,
      query: logsQuery,
      response: logsView,
    },
    async (call) => {
      const { query, instance, isCurrent } = await findHistory(call);
      const page = await call.history(listLogs, query);
      return { ...page, finished: isTaskFinished(instance.state) && isCurrent && page.nextCursor === null };
    },
  ),
];
