import type { Answer, Input } from "../../contract/routes/index.ts";
import { stateLetters, type TaskState, taskStates } from "../../contract/states.ts";
import type { PageQuery } from "../../history/queries/keyset.ts";
import { listGridRows } from "../../history/queries/runs.ts";
import { readFresh } from "../reading/fresh.ts";
import type { Scope, Service } from "../service.ts";

const stateByLetter = new Map(taskStates.map((state) => [stateLetters[state], state]));

/** A run that has not started has no letters, and all its tasks are pending. */
const stateAt = (letters: string, position: number): TaskState =>
  stateByLetter.get(letters.charAt(position)) ?? "pending";

/** Each run keeps the graph that it started with, so its states are lined up by task id. */
async function readGrid(service: Service, dagId: string, page: PageQuery): Promise<Answer<"getGrid">> {
  const { items: rows, nextCursor } = await service.history(listGridRows, { ...page, dagId });
  const graphs = await service.callDag(dagId, "getTaskIds", { graphIds: [...new Set(rows.map((row) => row.graphId))] });
  const current = [...(service.definitions.dags.get(dagId)?.tasks.keys() ?? [])];
  const taskIds = [...new Set([...current, ...Object.values(graphs).flat()])];
  const items = rows.map(({ run, graphId, taskStates: letters }) => {
    const states = new Map((graphs[graphId] ?? current).map((taskId, at) => [taskId, stateAt(letters, at)]));
    return { ...run, taskStates: taskIds.map((taskId) => states.get(taskId) ?? null) };
  });
  return { taskIds, items, nextCursor };
}

export async function getGrid(scope: Scope, { dagId, query }: Input<"getGrid">): Promise<Answer<"getGrid">> {
  return readFresh(scope, dagId, () => readGrid(scope, dagId, query));
}
