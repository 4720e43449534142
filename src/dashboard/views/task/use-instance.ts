import type { UseQueryResult } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import type { Run, TaskInstance, TaskInstanceRef } from "bide/client";
import { api } from "../../data/api.ts";
import { withItemWait } from "../../data/item-wait.ts";
import { useRunDetail } from "../../data/queries.ts";
import { useSearchValue } from "../../data/use-search-value.ts";

/** The task or item in the address. */
export function useSelectedInstance(): TaskInstanceRef | undefined {
  const { taskId } = useParams({ strict: false });
  const [item] = useSearchValue("item");
  return taskId === undefined ? undefined : { taskId, mapIndex: Number(item ?? -1) };
}

/** The panel and the timeline share one request. Null when none is asked for. */
export const useInstance = (run: Run, ref: TaskInstanceRef | undefined): UseQueryResult<TaskInstance | null> =>
  useRunDetail(run, ["instance", ref?.taskId, ref?.mapIndex], async () => {
    if (ref === undefined) return null;
    return withItemWait(run, await api.getTaskInstance(run.dagId, run.runId, ref.taskId, { mapIndex: ref.mapIndex }));
  });
