import type { GraphTask } from "../../../contract/views/run.ts";
import type { Graph } from "../model/graph.ts";

export function describeGraph({ tasks }: Pick<Graph, "tasks">): GraphTask[] {
  const idOf = (task: number): string => tasks[task]?.id ?? "";
  return tasks.map(({ id, kind, upstream, inputs, triggerRule, each, settled = [], teardownOf = null }) => ({
    taskId: id,
    kind,
    // A teardown also waits for all that lies between, which would only clutter a picture.
    upstream: (teardownOf === null ? upstream : upstream.filter((task) => task === each || inputs.includes(task))).map(
      idOf,
    ),
    triggerRule,
    each: each === undefined ? null : idOf(each),
    settled,
    teardownOf,
  }));
}
