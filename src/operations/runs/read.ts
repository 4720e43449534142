import type { Answer, Input } from "../../contract/routes/index.ts";
import { runTimeline } from "../../history/queries/instances.ts";
import { listKeyQueues } from "../../history/queries/keys.ts";
import * as stored from "../../history/queries/runs.ts";
import { readLabelFilter } from "../inputs/label-filter.ts";
import { requireKnownDag } from "../inputs/names.ts";
import { readRange, readWait } from "../inputs/times.ts";
import { readFresh } from "../reading/fresh.ts";
import type { Scope } from "../service.ts";

const TIMELINE_ENTRIES = 2_000;

export async function listRuns(scope: Scope, { query }: Input<"listRuns">): Promise<Answer<"listRuns">> {
  const { dagId, state, from, to, label, ...rest } = query;
  const range = readRange(from, to, scope.definitions.dags.get(dagId ?? "")?.timezone ?? "UTC");
  const checked = { ...rest, ...range, dagId, states: state, labels: readLabelFilter(label) };
  return readFresh(scope, dagId, () => scope.history(stored.listRuns, checked));
}

export async function listDagRuns(
  scope: Scope,
  { dagId, query, body }: Input<"listDagRuns">,
): Promise<Answer<"listDagRuns">> {
  return listRuns(scope, { query: { ...query, dagId }, body });
}

export async function listKeys(scope: Scope, { dagId, query }: Input<"listKeys">): Promise<Answer<"listKeys">> {
  return readFresh(scope, dagId, () => scope.history(listKeyQueues, { ...query, dagId }, scope.now()));
}

export async function getRun(scope: Scope, { dagId, runId, query }: Input<"getRun">): Promise<Answer<"getRun">> {
  await requireKnownDag(scope, dagId);
  return scope.callDag(dagId, "getRun", { runId, waitMs: readWait(query.wait) });
}

export async function getRunGraph(
  scope: Scope,
  { dagId, runId }: Input<"getRunGraph">,
): Promise<Answer<"getRunGraph">> {
  await requireKnownDag(scope, dagId);
  return { items: await scope.callDag(dagId, "getRunGraph", { runId }), nextCursor: null };
}

export async function getRunTimeline(
  scope: Scope,
  { dagId, runId }: Input<"getRunTimeline">,
): Promise<Answer<"getRunTimeline">> {
  await requireKnownDag(scope, dagId);
  // History knows a run by its sequence number, which comes with any of its task instances.
  const first = await scope.callDag(dagId, "listInstances", { runId, limit: 1, fold: true, withoutOutputs: true });
  const [{ taskId } = { taskId: "" }] = first.items;
  const { runSeq } = await scope.callDag(dagId, "getInstance", { runId, taskId, mapIndex: -1 });
  return readFresh(scope, dagId, () => scope.history(runTimeline, { dagId, runSeq, limit: TIMELINE_ENTRIES }));
}
