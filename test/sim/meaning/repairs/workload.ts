// Turns a version into a DAG through the public API.
import type { Dag } from "../../../../src/define/dag/types.ts";
import { dag } from "../../../../src/define/dag/dag.ts";
import type { TaskContext } from "../../../../src/define/definition.ts";
import type { Task } from "../../../../src/define/task/types.ts";
import { paramsSchema } from "../params.ts";
import { DAG_ID } from "../world.ts";
import type { TaskPlan } from "./plan.ts";
import { nameOf, runTask } from "./task-code.ts";
import type { RepairsWorld } from "./world.ts";

export function defineVersion(world: RepairsWorld, version: number): Dag {
  const defined = dag(DAG_ID, { params: paramsSchema(world, version) });
  const tasks = new Map<string, Task>();
  const add = (task: TaskPlan): Task => {
    const graph = { after: task.after.map((id) => tasks.get(id)!), triggerRule: task.rule };
    if (task.role === "sleep") return defined.sleep(task.id, { ...graph, duration: "15s" } as never);
    if (task.role === "wait") return defined.waitForEvent(task.id, { ...graph, timeout: "20d" } as never);
    return defined.task(task.id, {
      ...graph,
      ...(task.each && { each: tasks.get(task.each), ...(task.keyedByName && { itemKey: nameOf }) }),
      retries: task.retries,
      retryDelay: "4s",
      concurrency: task.concurrency,
      run: (context: TaskContext) => runTask(world, version, task, context),
    } as never);
  };
  for (const task of world.versions[version]!) tasks.set(task.id, add(task));
  return defined;
}
