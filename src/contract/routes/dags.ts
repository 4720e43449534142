import { z } from "zod";
import { limits } from "../limits.ts";
import { taskStates } from "../states.ts";
import { pageOf, staleness, time } from "../views/common.ts";
import { dagSummaryView, dagView } from "../views/definition.ts";
import { listedRunView } from "../views/run.ts";
import { flagParam, integerParam, pageQuery, searchParam, timeInput } from "./inputs.ts";
import { OPERATORS, READERS, type RouteTable } from "./route.ts";

const dagsQuery = pageQuery.extend({
  search: searchParam("the id, the description or a tag"),
  tag: z.string().optional(),
  paused: flagParam.optional(),
});

const dagListView = z.object({
  items: z.array(dagSummaryView),
  nextCursor: z.string().nullable(),
  total: z.int().describe("DAGs that match, on all pages."),
  tags: z.array(z.string()).describe("Every tag in use."),
});
export type DagList = z.infer<typeof dagListView>;

const dagPatchBody = z.strictObject({ paused: z.boolean() });

const ticksQuery = pageQuery.extend({
  limit: integerParam(1, limits.pageSize).default(10),
  after: timeInput.optional().describe("Now, if left out."),
});

const skippedTicksView = z
  .object({ first: time, last: time, count: z.int(), reason: z.string() })
  .meta({ id: "SkippedTicks" });
export type SkippedTicks = z.infer<typeof skippedTicksView>;

const gridQuery = pageQuery.extend({ limit: integerParam(1, 100).default(25) });

const gridView = z
  .object({
    taskIds: z.array(z.string()).describe("Today's tasks, then those that only older runs have."),
    items: z.array(
      listedRunView.extend({
        taskStates: z.array(z.enum(taskStates).nullable()).describe("By `taskIds`. Null where the run lacks the task."),
      }),
    ),
    nextCursor: z.string().nullable(),
    ...staleness,
  })
  .meta({ id: "Grid" });
export type Grid = z.infer<typeof gridView>;

export const dagRoutes = {
  listDags: {
    method: "GET",
    path: "/api/v1/dags",
    summary: "List the DAGs, by id",
    allow: READERS,
    query: dagsQuery,
    response: dagListView,
  },
  getDag: {
    method: "GET",
    path: "/api/v1/dags/{dagId}",
    summary: "Read a DAG with its graph and settings",
    allow: READERS,
    query: z.strictObject({ tasks: flagParam.optional().describe("False leaves `tasks` empty, for a cheap poll.") }),
    response: dagView,
  },
  setPaused: {
    method: "PATCH",
    path: "/api/v1/dags/{dagId}",
    summary: "Pause or unpause a DAG",
    allow: OPERATORS,
    body: dagPatchBody,
    response: dagView,
  },
  listTicks: {
    method: "GET",
    path: "/api/v1/dags/{dagId}/ticks",
    summary: "Preview a schedule's next ticks",
    allow: READERS,
    query: ticksQuery,
    response: pageOf(time),
  },
  listSkippedTicks: {
    method: "GET",
    path: "/api/v1/dags/{dagId}/skippedTicks",
    summary: "List the ticks that got no run, and why",
    allow: READERS,
    query: pageQuery,
    response: pageOf(skippedTicksView).extend(staleness),
  },
  getGrid: {
    method: "GET",
    path: "/api/v1/dags/{dagId}/grid",
    summary: "Read the state of each task in the latest runs",
    allow: READERS,
    query: gridQuery,
    response: gridView,
  },
} as const satisfies RouteTable;
