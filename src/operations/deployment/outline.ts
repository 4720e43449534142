// What `bide check` learns of the definitions. It is worked out inside the Worker, by the Worker's own Bide.
import type { DagSummary } from "../../contract/views/definition.ts";
import type { Definitions } from "../../define/definition.ts";
import { summarizeDag } from "../dags/describe.ts";
import { routedQueues } from "./bindings.ts";

export interface DagOutline extends Pick<DagSummary, "dagId" | "schedule" | "timezone" | "taskCount"> {
  nextTicks: string[];
}

export interface Outline {
  isTaskWorker: boolean;
  /** The bindings that tasks name as their `queue`. */
  queues: string[];
  dags: DagOutline[];
}

export function outlineOf(definitions: Definitions, nowMs: number, tickCount: number): Outline {
  const dags = [...definitions.dags].map(([dagId, dag]): DagOutline => {
    const { schedule, timezone, taskCount } = summarizeDag({ dagId, dag, status: undefined, recentRuns: [], nowMs });
    const nextTicks: string[] = [];
    for (let ms: number | undefined = nowMs; nextTicks.length < tickCount;) {
      ms = dag.spec.timetable?.next(ms);
      if (ms === undefined) break;
      nextTicks.push(new Date(ms).toISOString());
    }
    return { dagId, schedule, timezone, taskCount, nextTicks };
  });
  return { isTaskWorker: definitions.isTaskWorker === true, queues: routedQueues(definitions), dags };
}
