import type { Answer, Input } from "../../contract/routes/index.ts";
import { stateLetters } from "../../contract/states.ts";
import { describeGraph } from "../../engine/dag/read/graph.ts";
import { describeTask } from "../dags/describe.ts";
import { getGrid } from "../dags/grid.ts";
import { findDag, findTask, requireKnownDag } from "../inputs/names.ts";
import type { Scope } from "../service.ts";

export async function getRunProgress(
  scope: Scope,
  { dagId, runId, query }: Input<"getRunProgress">,
): Promise<Answer<"getRunProgress">> {
  await requireKnownDag(scope, dagId);
  return scope.callDag(dagId, "getProgress", { ...query, runId });
}

export async function getLetterGrid(scope: Scope, input: Input<"getLetterGrid">): Promise<Answer<"getLetterGrid">> {
  const grid = await getGrid(scope, input);
  const items = grid.items.map((run) => ({
    ...run,
    taskStates: run.taskStates.map((state) => (state ? stateLetters[state] : "-")).join(""),
  }));
  return { ...grid, items };
}

/** From the code alone, so it needs neither the DAG's object nor D1. */
export function getDagTask(scope: Scope, { dagId, taskId }: Input<"getDagTask">): Answer<"getDagTask"> {
  const dag = findDag(scope, dagId);
  const task = findTask(dag, taskId);
  const graph = describeGraph({ tasks: Array.from(dag.tasks.values(), ({ spec }) => spec) });
  return describeTask(
    task,
    graph.find((links) => links.taskId === task.spec.id)!,
  );
}
