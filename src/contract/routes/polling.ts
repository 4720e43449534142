// Reads that stay small for a DAG of thousands of tasks.
import { z } from "zod";
import { limits } from "../limits.ts";
import { stateLetters } from "../states.ts";
import { dagView } from "../views/definition.ts";
import { instanceView } from "../views/instance.ts";
import { listedRunView } from "../views/run.ts";
import { dagRoutes } from "./dags.ts";
import { flagParam, integerParam } from "./inputs.ts";
import { READERS, type RouteTable } from "./route.ts";

const LEGEND = Object.entries(stateLetters)
  .map(([state, letter]) => `${letter} ${state}`)
  .join(", ");

const positionsParam: z.ZodType<number[], string | number[]> = z.preprocess(
  (text: string | number[]) => (typeof text === "string" ? text.split(",") : text),
  z.array(integerParam(0, limits.tasksPerDag - 1)).max(limits.pageSize),
);

const progressQuery = z.strictObject({
  tasks: positionsParam.optional().describe("Places in the run's graph, from 0 and with commas between, for `items`."),
  maps: flagParam.optional().describe("Adds every mapped task to `items`."),
  blockers: integerParam(0, limits.tasksPerDag).default(0).describe("How many `blockers` to give."),
});
export type ProgressQuery = z.output<typeof progressQuery>;

const progressView = z
  .object({
    graphId: z.int().describe("Changes when the run's graph does."),
    taskStates: z.string().describe(`A letter for each task of the run's graph: ${LEGEND}.`),
    items: z.array(instanceView).describe("The tasks that were asked for, with no outputs."),
    blockers: z
      .array(instanceView)
      .describe("Tasks that failed, then those that a circuit skipped or that wait for other than a task or a Worker."),
    blockerCount: z.int(),
  })
  .meta({ id: "Progress" });
export type Progress = z.infer<typeof progressView>;

const letterGridView = dagRoutes.getGrid.response.extend({
  items: z.array(
    listedRunView.extend({
      taskStates: z.string().describe(`By \`taskIds\`: ${LEGEND}, and - where the run lacks it.`),
    }),
  ),
});
export type LetterGrid = z.infer<typeof letterGridView>;

export const pollingRoutes = {
  getRunProgress: {
    method: "GET",
    path: "/api/v1/dags/{dagId}/runs/{runId}/progress",
    summary: "Read the state of each task of a run as a letter, and a few tasks in full",
    allow: READERS,
    query: progressQuery,
    response: progressView,
  },
  getLetterGrid: {
    method: "GET",
    path: "/api/v1/dags/{dagId}/grid/letters",
    summary: "Read the grid with a letter for each state",
    allow: READERS,
    query: dagRoutes.getGrid.query,
    response: letterGridView,
  },
  getDagTask: {
    method: "GET",
    path: "/api/v1/dags/{dagId}/tasks/{taskId}",
    summary: "Read one task's settings",
    allow: READERS,
    response: dagView.shape.tasks.element,
  },
} as const satisfies RouteTable;
