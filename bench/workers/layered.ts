import { dag, type DagHandle, type DagOptions, type Task, type TaskContext } from "bide";
import { taskName } from "../peers/shapes.ts";

/** Every task depends on the whole level before it. */
export function layered(
  id: string,
  levels: number[],
  options: DagOptions = {},
  run: (context: TaskContext) => unknown = () => 1,
): DagHandle {
  const graph = dag(id, options);
  let after: Task[] = [];
  for (const [level, width] of levels.entries()) {
    after = Array.from({ length: width }, (_, index) => graph.task(taskName(level, index), { after, run }));
  }
  return graph;
}
