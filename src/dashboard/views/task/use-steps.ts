import type { Page, Run, Step, TaskInstanceRef } from "bide/client";
import { readSteps } from "../../data/steps.ts";
import { type ListQuery, useList } from "../../lists/list.tsx";

/** While another page loads the one before stays, so each says whose steps it has and where it starts. */
export interface StepPage extends Page<Step> {
  of?: TaskInstanceRef;
  cursor?: string;
}

/** The page in the address. With no instance, nothing is asked for. */
export const useSteps = ({ dagId, runId }: Run, of: TaskInstanceRef | undefined): ListQuery<StepPage> =>
  useList<StepPage>(["run", dagId, runId, "steps", of?.taskId, of?.mapIndex], async (cursor) => {
    if (of === undefined) return { items: [], nextCursor: null };
    const ref = { taskId: of.taskId, mapIndex: of.mapIndex };
    return { ...(await readSteps({ dagId, runId, ...ref }, cursor)), of: ref, cursor };
  });
