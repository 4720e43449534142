import { stateLetters, type TaskState, taskStates } from "../contract/states.ts";
import type { PageQuery } from "../history/queries/keyset.ts";
import { listGridRows } from "../history/queries/runs.ts";
import { syncDag } from "./known-dags.ts";
import type { Scope } from "./route.ts";
import type { Grid } from "./schemas/dags.ts";

const stateByLetter = new Map(taskStates.map((state) => [stateLetters[state], state]));

/** A run that has not started has no letters, and all its tasks are pending. */
const stateAt = (letters: string, position: number): TaskState =>
  stateByLetter.get(letters.charAt(position)) ?? "pending";

/** Each run keeps the graph that it started with, so its states are lined up by task id. */
export async function readGrid(scope: Scope, dagId: string, page: PageQuery): Promise<Grid> {
  const { service, history } = scope;
  await syncDag(scope, dagId);
  const { items: rows, nextCursor } = await history(listGridRows, { ...page, dagId });
  const graphs = await service.callDag(dagId, "getTaskIds", { graphIds: [...new Set(rows.map((row) => row.graphId))] });
  const current = [...(service.definitions.dags.get(dagId)?.tasks.keys() ?? [])];
  const taskIds = [...new Set([...current, ...Object.values(graphs).flat()])];
  const items = rows.map(({ run, graphId, taskStates: letters }) => {
    const states = new Map((graphs[graphId] ?? current).map((taskId, at) => [taskId, stateAt(letters, at)]));
    return { ...run, taskStates: taskIds.map((taskId) => states.get(taskId) ?? null) };
  });
  return { taskIds, items, nextCursor };
}
