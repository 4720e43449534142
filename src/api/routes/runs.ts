import type { z } from "zod";
import { limits } from "../../contract/limits.ts";
import type { Page } from "../../contract/views/common.ts";
import { graphTaskView, runView } from "../../contract/views/run.ts";
import { runTimeline } from "../../history/queries/instances.ts";
import { type ListedRun, listRuns } from "../../history/queries/runs.ts";
import { readRange, readWait } from "../../operations/inputs.ts";
import { type StartOptions, startRun, startRuns } from "../../operations/runs.ts";
import { requireKnownDag, syncDag, timezoneOf } from "../known-dags.ts";
import { baseUrlOf, ensureAddress } from "../address.ts";
import { ALL_ROLES, type Call, READERS, route, type Scope, TRIGGERS } from "../route.ts";
import { pageOf } from "../schemas/common.ts";
import {
  batchBody,
  batchView,
  dagRunsQuery,
  listedRunView,
  runsQuery,
  timelineView,
  triggerBody,
  waitQuery,
} from "../schemas/runs.ts";

const TIMELINE_ENTRIES = 2_000;

async function startOptions(call: Call<"{dagId}", { wait?: string }>): Promise<StartOptions> {
  const { actor, role } = call.identity;
  const options = { trigger: "api", actor, wait: call.query.wait } as const;
  if (role === "operator") return { ...options, baseUrl: baseUrlOf(call) };
  await ensureAddress(call, call.path.dagId);
  return options;
}

async function pageOfRuns(scope: Scope, query: z.output<typeof runsQuery>): Promise<Page<ListedRun>> {
  const { dagId, state, from, to, ...page } = query;
  const range = readRange(from, to, timezoneOf(scope, dagId));
  if (dagId !== undefined) await syncDag(scope, dagId);
  return scope.history(listRuns, { ...page, ...range, dagId, states: state });
}

export const runRoutes = [
  route(
    {
      id: "trigger",
      method: "post",
      path: "/api/v1/dags/{dagId}/runs",
      summary: "Start a run",
      allow: TRIGGERS,
      query: waitQuery,
      body: triggerBody,
      response: runView,
      statuses: { 201: "The run is durable.", 200: "A run with this id and these params was there already." },
    },
    async (call) => {
      const { run, created } = await startRun(call.service, call.path.dagId, call.body, await startOptions(call));
      if (created) call.c.status(201);
      return run;
    },
  ),
  route(
    {
      id: "triggerBatch",
      method: "post",
      path: "/api/v1/dags/{dagId}/runs/batch",
      summary: "Start many runs, all or none",
      allow: TRIGGERS,
      query: waitQuery,
      body: batchBody,
      maxBodyBytes: limits.inputBytes,
      response: batchView,
      statuses: { 201: "The runs are durable.", 200: "Every run was there already." },
    },
    async (call) => {
      const started = await startRuns(call.service, call.path.dagId, call.body.runs, await startOptions(call));
      const created = started.filter((each) => each.created).length;
      if (created > 0) call.c.status(201);
      return { items: started.map((each) => each.run), created };
    },
  ),
  route(
    {
      id: "listRuns",
      method: "get",
      path: "/api/v1/runs",
      summary: "List the runs of all DAGs, latest logical date first",
      allow: READERS,
      query: runsQuery,
      response: pageOf(listedRunView),
    },
    (call) => pageOfRuns(call, call.query),
  ),
  route(
    {
      id: "listDagRuns",
      method: "get",
      path: "/api/v1/dags/{dagId}/runs",
      summary: "List a DAG's runs, latest logical date first",
      allow: READERS,
      query: dagRunsQuery,
      response: pageOf(listedRunView),
    },
    (call) => pageOfRuns(call, { ...call.query, ...call.path }),
  ),
  route(
    {
      id: "getRun",
      method: "get",
      path: "/api/v1/dags/{dagId}/runs/{runId}",
      summary: "Read a run, or wait for it to end",
      allow: ALL_ROLES,
      query: waitQuery,
      response: runView,
    },
    async (call) => {
      const { dagId, runId } = call.path;
      await requireKnownDag(call, dagId);
      return call.service.callDag(dagId, "getRun", { runId, waitMs: readWait(call.query.wait) });
    },
  ),
  route(
    {
      id: "getRunGraph",
      method: "get",
      path: "/api/v1/dags/{dagId}/runs/{runId}/graph",
      summary: "Read the graph that a run started with",
      allow: READERS,
      response: pageOf(graphTaskView),
    },
    async (call) => {
      const { dagId, runId } = call.path;
      await requireKnownDag(call, dagId);
      return { items: await call.service.callDag(dagId, "getRunGraph", { runId }), nextCursor: null };
    },
  ),
  route(
    {
      id: "getRunTimeline",
      method: "get",
      path: "/api/v1/dags/{dagId}/runs/{runId}/timeline",
      summary: "Read the earlier tries and the reschedules of all a run's tasks",
      allow: READERS,
      response: timelineView,
    },
    async (call) => {
      const {
        service,
        history,
        path: { dagId, runId },
      } = call;
      await syncDag(call, dagId);
      // History knows a run by its sequence number, which comes with any of its task instances.
      const first = await service.callDag(dagId, "listInstances", {
        runId,
        limit: 1,
        fold: true,
        withoutOutputs: true,
      });
      const [{ taskId } = { taskId: "" }] = first.items;
      const { runSeq } = await service.callDag(dagId, "getInstance", { runId, taskId, mapIndex: -1 });
      return history(runTimeline, { dagId, runSeq, limit: TIMELINE_ENTRIES });
    },
  ),
];
