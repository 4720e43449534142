// DAGs that several sections use.
import { dag, type DagHandle, type Task, type TaskContext } from "bide";
import { z } from "zod";
import { settings } from "./deploy.ts";
import { layered } from "./layered.ts";
import { FLEET_LEVELS, fleetDagId } from "./settings.ts";

const GRID_WIDTH = 25;

export class NotYet extends Error {}

/** Rows of 25 tasks, each after two of the row before. `last` follows them all. */
export function grid(id: string, tasks: number, last: (context: TaskContext) => unknown = () => 1): DagHandle {
  const graph = dag(id, {});
  const added: Task[] = [];
  for (let index = 0; index < tasks - 1; index++) {
    const above = index - GRID_WIDTH;
    const after = above < 0 ? [] : added.slice(above, above + 2).slice(0, GRID_WIDTH - (index % GRID_WIDTH));
    added.push(graph.task(`t${index}`, { after, run: () => 1 }));
  }
  graph.task("last", { after: added.slice(-GRID_WIDTH), run: last });
  return graph;
}

/** Maps over `params.items` numbers, and fails unless every output arrives. */
export function mapped(id: string, last: (context: TaskContext) => unknown = () => 1): DagHandle {
  const graph = dag(id, { params: z.object({ items: z.int() }) });
  const list = graph.task("list", { run: ({ params }) => Array.from({ length: params.items }, (_, index) => index) });
  const each = graph.task("each", { each: list, run: ({ item }) => item + 1 });
  graph.task("last", {
    after: [each],
    run(context) {
      const inOrder = context.inputs.each.filter((output, index) => output === index + 1);
      if (inOrder.length !== context.params.items) throw new Error("The items' outputs are wrong.");
      return last(context);
    },
  });
  return graph;
}

const ZONES = ["UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata", "Australia/Sydney"];

/** Five-task DAGs, each on its own yearly cron pattern about half a year off, unless they are all due together. */
export function fleet(): DagHandle[] {
  const { fleet: length = 0, fleetDueMs, farMonth } = settings;
  return Array.from({ length }, (_, index) =>
    layered(
      fleetDagId(index),
      FLEET_LEVELS,
      fleetDueMs === undefined
        ? {
            schedule: `${index % 60} ${index % 24} ${1 + (index % 28)} ${farMonth} *`,
            timezone: ZONES[index % ZONES.length],
          }
        : { schedule: { every: "1d" }, startDate: new Date(fleetDueMs) },
    ),
  );
}
