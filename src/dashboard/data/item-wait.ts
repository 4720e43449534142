import type { Run, TaskInstance } from "bide/client";
import { api } from "./api.ts";
import { itemsWaitIn } from "../format/states.ts";
import { plural } from "../format/words.ts";

/** A mapped task none of whose items is at work is shown with what one of them waits for. */
export async function withItemWait({ dagId, runId }: Run, task: TaskInstance): Promise<TaskInstance> {
  const state = itemsWaitIn(task);
  if (state === undefined) return task;
  const query = { taskId: task.taskId, state, limit: 1, outputs: false };
  const [item] = (await api.listTaskInstances(dagId, runId, query)).items;
  if (!item?.waitingOn) return task;
  const others = (task.itemCounts?.[state] ?? 1) - 1;
  const which = `Item ${item.mapIndex}${others > 0 ? `, with ${plural(others, "other")} waiting` : ""}`;
  return { ...task, waitingOn: { ...item.waitingOn, reason: `${which}: ${item.waitingOn.reason}` } };
}
