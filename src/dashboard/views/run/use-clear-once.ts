// The API cannot tell a repeated clear from a second one, which would abort the tries that the first has started.
import {
  type ClearRequest,
  ProblemError,
  type Run,
  type RunChange,
  type TaskInstance,
  type TaskInstanceRef,
} from "bide/client";
import { useRef } from "react";
import { isTaskFinished } from "../../../contract/states.ts";
import { api } from "../../data/api.ts";
import { instanceName } from "../../format/words.ts";

type Clear = (request: ClearRequest, witness: TaskInstanceRef | undefined) => Promise<RunChange>;

/**
 * `witness` is an instance that the clear would change. After a clear whose reply was lost, another is sent only if
 * that instance is still as it was.
 */
export function useClearOnce({ dagId, runId }: Run): Clear {
  const unanswered = useRef<{ name: string; hasChanged: () => Promise<boolean> }>(undefined);
  return async (request, witness) => {
    if (await unanswered.current?.hasChanged()) {
      throw new Error(
        `Nothing was sent: the first clear seems to have arrived, since ${unanswered.current?.name} has changed. ` +
          "To clear once more, close this dialog and open it again.",
      );
    }
    // Tasks only join or leave the run, which happens once however often it is asked for.
    if (!witness) return api.clearRun(dagId, runId, request);
    const read = (): Promise<TaskInstance> =>
      api.getTaskInstance(dagId, runId, witness.taskId, { mapIndex: witness.mapIndex });
    const before = await read();
    // An unfinished instance can end by itself, and one that was ruled out has no start.
    const sign = isTaskFinished(before.state) ? "endedAt" : "startedAt";
    unanswered.current = { name: instanceName(before), hasChanged: async () => (await read())[sign] !== before[sign] };
    return api.clearRun(dagId, runId, request).catch((error: unknown) => {
      if (error instanceof ProblemError && error.status < 500) unanswered.current = undefined;
      throw error;
    });
  };
}
