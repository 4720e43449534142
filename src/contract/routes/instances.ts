import { z } from "zod";
import { limits } from "../limits.ts";
import { taskStates } from "../states.ts";
import { pageOf, staleness } from "../views/common.ts";
import { instanceView, logLineView, rescheduleView, tryView } from "../views/instance.ts";
import { stepView } from "../views/steps.ts";
import { choice, flagParam, integerParam, pageQuery } from "./inputs.ts";
import { READERS, type RouteTable } from "./route.ts";

const outputsParam = flagParam.optional().describe("False leaves every `output` null.");

const instancesQuery = pageQuery.extend({
  limit: integerParam(1, limits.pageSize).default(limits.pageSize),
  taskId: z.string().optional(),
  state: choice(taskStates).optional(),
  fold: flagParam.optional().describe("One entry for a mapped task, in place of its items."),
  outputs: outputsParam,
});

const instanceQuery = z.strictObject({
  mapIndex: integerParam(-1, limits.mappedItems).default(-1).describe("An item of a mapped task."),
});

const instancePageQuery = pageQuery.extend(instanceQuery.shape);

const logsQuery = instancePageQuery.extend({
  limit: integerParam(1, limits.pageSize).default(limits.pageSize),
  tryNumber: integerParam(1, Number.MAX_SAFE_INTEGER).optional(),
});

const logsView = z.object({
  items: z.array(logLineView),
  nextCursor: z.string().nullable(),
  followCursor: z.string().nullable().describe("Send this as `cursor` later, for the lines written since."),
  finished: z.boolean().describe("The task instance has ended and history has all its lines."),
  ...staleness,
});
export type Logs = z.infer<typeof logsView>;

const INSTANCE = "/api/v1/dags/{dagId}/runs/{runId}/taskInstances/{taskId}";

export const instanceRoutes = {
  listTaskInstances: {
    method: "GET",
    path: "/api/v1/dags/{dagId}/runs/{runId}/taskInstances",
    summary: "List a run's task instances",
    allow: READERS,
    query: instancesQuery,
    response: pageOf(instanceView),
  },
  getTaskInstance: {
    method: "GET",
    path: INSTANCE,
    summary: "Read a task instance",
    allow: READERS,
    query: instanceQuery,
    response: instanceView,
  },
  listTries: {
    method: "GET",
    path: `${INSTANCE}/tries`,
    summary: "List a task instance's tries, oldest first",
    allow: READERS,
    query: instancePageQuery,
    response: pageOf(tryView).extend(staleness),
  },
  listSteps: {
    method: "GET",
    path: `${INSTANCE}/steps`,
    summary: "List a task instance's steps: those that are stored, in that order, and then those that wait",
    allow: READERS,
    query: instancePageQuery.extend({ outputs: outputsParam }),
    response: pageOf(stepView),
  },
  listReschedules: {
    method: "GET",
    path: `${INSTANCE}/reschedules`,
    summary: "List a task instance's reschedules, oldest first",
    allow: READERS,
    query: instancePageQuery,
    response: pageOf(rescheduleView).extend(staleness),
  },
  listLogs: {
    method: "GET",
    path: `${INSTANCE}/logs`,
    summary: "Read or follow a task instance's log",
    allow: READERS,
    query: logsQuery,
    response: logsView,
  },
} as const satisfies RouteTable;
