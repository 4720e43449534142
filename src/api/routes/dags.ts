import type { DagStatus } from "../../contract/history.ts";
import type { Timetable } from "../../contract/spec.ts";
import { type Page, time } from "../../contract/views/common.ts";
import type { DagDefinition } from "../../define/definition.ts";
import { dagStatuses, listSkippedTicks } from "../../history/queries/dags.ts";
import { recentRuns } from "../../history/queries/runs.ts";
import { readTime } from "../../operations/inputs.ts";
import { findDag } from "../../operations/service.ts";
import { describeDag, summarizeDag } from "../describe-dag.ts";
import { readGrid } from "../grid.ts";
import { syncDag } from "../known-dags.ts";
import { pageOfNames } from "../paging.ts";
import { OPERATORS, READERS, route, type Scope } from "../route.ts";
import { pageOf, pageQuery } from "../schemas/common.ts";
import {
  type Dag,
  dagListView,
  dagPatchBody,
  dagsQuery,
  dagView,
  gridQuery,
  gridView,
  skippedTicksView,
  ticksQuery,
} from "../schemas/dags.ts";

const RECENT_RUNS = 10;

interface DagFilter {
  search?: string;
  tag?: string;
  paused?: boolean;
}

function matches(filter: DagFilter, dagId: string, dag?: DagDefinition, status?: DagStatus): boolean {
  const tags = dag?.tags ?? [];
  if (filter.tag !== undefined && !tags.includes(filter.tag)) return false;
  if (filter.paused !== undefined && filter.paused !== (status?.paused ?? false)) return false;
  const search = filter.search?.trim().toLowerCase();
  return !search || [dagId, dag?.description ?? "", ...tags].some((text) => text.toLowerCase().includes(search));
}

async function readDag(scope: Scope, dagId: string): Promise<Dag> {
  const { service, history } = scope;
  await syncDag(scope, dagId);
  const [status, recent] = await Promise.all([
    service.callDag(dagId, "getStatus", null),
    history(recentRuns, [dagId], RECENT_RUNS),
  ]);
  const { dags, basePath } = service.definitions;
  const facts = { dagId, dag: dags.get(dagId), status, recentRuns: recent.get(dagId) ?? [], nowMs: service.now() };
  return describeDag(facts, status.activeRuns, basePath);
}

function ticksAfter(timetable: Timetable | undefined, afterMs: number, limit: number): Page<string> {
  const items: string[] = [];
  let tickMs = timetable?.next(afterMs);
  while (tickMs !== undefined && items.length < limit) {
    items.push(new Date(tickMs).toISOString());
    tickMs = timetable?.next(tickMs);
  }
  return { items, nextCursor: tickMs === undefined ? null : (items.at(-1) ?? null) };
}

export const dagRoutes = [
  route(
    {
      id: "listDags",
      method: "get",
      path: "/api/v1/dags",
      summary: "List the DAGs, by id",
      allow: READERS,
      query: dagsQuery,
      response: dagListView,
    },
    async ({ service, history, query }) => {
      const { dags } = service.definitions;
      const statuses = await history(dagStatuses);
      const known = new Set([...dags.keys(), ...statuses.keys()]);
      const matching = [...known].filter((dagId) => matches(query, dagId, dags.get(dagId), statuses.get(dagId)));
      const page = pageOfNames("DAGs", matching, query);
      const recent = await history(recentRuns, page.items, RECENT_RUNS);
      const nowMs = service.now();
      const items = page.items.map((dagId) =>
        summarizeDag({
          dagId,
          dag: dags.get(dagId),
          status: statuses.get(dagId),
          recentRuns: recent.get(dagId) ?? [],
          nowMs,
        }),
      );
      const tags = [...new Set([...dags.values()].flatMap((dag) => dag.tags))].sort();
      return { items, nextCursor: page.nextCursor, total: matching.length, tags };
    },
  ),
  route(
    {
      id: "getDag",
      method: "get",
      path: "/api/v1/dags/{dagId}",
      summary: "Read a DAG with its graph and settings",
      allow: READERS,
      response: dagView,
    },
    (call) => readDag(call, call.path.dagId),
  ),
  route(
    {
      id: "setPaused",
      method: "patch",
      path: "/api/v1/dags/{dagId}",
      summary: "Pause or unpause a DAG",
      allow: OPERATORS,
      body: dagPatchBody,
      response: dagView,
    },
    async (call) => {
      const { service, path, body, identity } = call;
      findDag(service, path.dagId);
      await service.callDag(path.dagId, "setPaused", { paused: body.paused, actor: identity.actor });
      return readDag(call, path.dagId);
    },
  ),
  route(
    {
      id: "listTicks",
      method: "get",
      path: "/api/v1/dags/{dagId}/ticks",
      summary: "Preview a schedule's next ticks",
      allow: READERS,
      query: ticksQuery,
      response: pageOf(time),
    },
    ({ service, path, query: { cursor, after, limit } }) => {
      const { spec, timezone } = findDag(service, path.dagId);
      const start = cursor ?? after;
      const afterMs = start === undefined ? service.now() : readTime(cursor ? "cursor" : "after", start, timezone);
      return ticksAfter(spec.timetable, afterMs, limit);
    },
  ),
  route(
    {
      id: "listSkippedTicks",
      method: "get",
      path: "/api/v1/dags/{dagId}/skippedTicks",
      summary: "List the ticks that got no run, and why",
      allow: READERS,
      query: pageQuery,
      response: pageOf(skippedTicksView),
    },
    async (call) => {
      await syncDag(call, call.path.dagId);
      return call.history(listSkippedTicks, { ...call.query, ...call.path });
    },
  ),
  route(
    {
      id: "getGrid",
      method: "get",
      path: "/api/v1/dags/{dagId}/grid",
      summary: "Read the state of each task in the latest runs",
      allow: READERS,
      query: gridQuery,
      response: gridView,
    },
    (call) => readGrid(call, call.path.dagId, call.query),
  ),
];
