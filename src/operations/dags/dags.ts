import type { DagStatus } from "../../contract/history.ts";
import type { Answer, Call, Input, Query } from "../../contract/routes/index.ts";
import type { DagDefinition } from "../../define/definition.ts";
import * as stored from "../../history/queries/dags.ts";
import { recentRuns } from "../../history/queries/runs.ts";
import { findDag } from "../inputs/names.ts";
import { readTime } from "../inputs/times.ts";
import { readFresh } from "../reading/fresh.ts";
import { pageOfNames } from "../reading/paging.ts";
import type { Scope } from "../service.ts";
import { describeDag, summarizeDag } from "./describe.ts";

const RECENT_RUNS = 10;

function matches(filter: Query<"listDags">, dagId: string, dag?: DagDefinition, status?: DagStatus): boolean {
  const tags = dag?.tags ?? [];
  if (filter.tag !== undefined && !tags.includes(filter.tag)) return false;
  if (filter.paused !== undefined && filter.paused !== (status?.paused ?? false)) return false;
  const search = filter.search?.trim().toLowerCase();
  return !search || [dagId, dag?.description ?? "", ...tags].some((text) => text.toLowerCase().includes(search));
}

export async function listDags(scope: Scope, { query }: Input<"listDags">): Promise<Answer<"listDags">> {
  const { dags } = scope.definitions;
  const statuses = await scope.history(stored.dagStatuses);
  const known = new Set([...dags.keys(), ...statuses.keys()]);
  const matching = [...known].filter((dagId) => matches(query, dagId, dags.get(dagId), statuses.get(dagId)));
  const page = pageOfNames("DAGs", matching, query);
  const recent = await scope.history(recentRuns, page.items, RECENT_RUNS);
  const nowMs = scope.now();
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
}

export function getDag(scope: Scope, { dagId, query }: Call<"getDag">): Promise<Answer<"getDag">> {
  return readFresh(scope, dagId, async () => {
    const [status, recent] = await Promise.all([
      scope.callDag(dagId, "getStatus", null),
      scope.history(recentRuns, [dagId], RECENT_RUNS),
    ]);
    const { dags, basePath } = scope.definitions;
    const facts = { dagId, dag: dags.get(dagId), status, recentRuns: recent.get(dagId) ?? [], nowMs: scope.now() };
    return describeDag(facts, status.activeRuns, basePath, query?.tasks);
  });
}

export async function setPaused(scope: Scope, { dagId, body }: Input<"setPaused">): Promise<Answer<"setPaused">> {
  findDag(scope, dagId);
  await scope.callDag(dagId, "setPaused", { paused: body.paused, actor: scope.actor });
  return getDag(scope, { dagId });
}

export async function listTicks(
  scope: Scope,
  { dagId, query: { cursor, after, limit } }: Input<"listTicks">,
): Promise<Answer<"listTicks">> {
  const { spec, timezone } = findDag(scope, dagId);
  const start = cursor ?? after;
  const afterMs = start === undefined ? scope.now() : readTime(cursor ? "cursor" : "after", start, timezone);
  const items: string[] = [];
  let tickMs = spec.timetable?.next(afterMs);
  while (tickMs !== undefined && items.length < limit) {
    items.push(new Date(tickMs).toISOString());
    tickMs = spec.timetable?.next(tickMs);
  }
  return { items, nextCursor: tickMs === undefined ? null : (items.at(-1) ?? null) };
}

export async function listSkippedTicks(
  scope: Scope,
  { dagId, query }: Input<"listSkippedTicks">,
): Promise<Answer<"listSkippedTicks">> {
  return readFresh(scope, dagId, () => scope.history(stored.listSkippedTicks, { ...query, dagId }));
}
