import type { ErrorView } from "../../contract/views/common.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { DefinitionError } from "../errors.ts";
import type { NotSettled, Task } from "../handles.ts";
import type { SettledTask } from "./types.ts";

type Ending<Output> =
  | { state: "success"; output: Output; error?: undefined }
  | { state: "failed"; output?: undefined; error: ErrorView }
  | { state: "skipped" | "upstream_failed" | "cancelled"; output?: undefined; error?: undefined };

/** How a task ended, or how each item of a mapped task did. */
export type Settled<Output, Items = undefined> = Items extends { item: infer Item; output: infer Each }
  ? ({ item: Item } & Ending<Each>)[]
  : Ending<Output>;

/** In `after` or `each`: takes the task however it ended. */
export function settled<Id extends string, Output, Items>(
  task: Task<Id, Output, Items> & NotSettled,
): SettledTask<Id, Settled<Output, Items>> {
  if (typeof task !== "object" || task === null || !("dagId" in task) || "settles" in task)
    throw new DefinitionError("settled()", `it takes a task, as .task() returns it, but got ${show(task)}.`);
  return { id: task.id, dagId: task.dagId, settles: task };
}
