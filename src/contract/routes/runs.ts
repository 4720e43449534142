import { z } from "zod";
import { limits } from "../limits.ts";
import { runStates } from "../states.ts";
import { pageOf, staleness } from "../views/common.ts";
import { instanceRefView, rescheduleView, tryView } from "../views/instance.ts";
import { graphTaskView, listedRunView, runView } from "../views/run.ts";
import { choicesParam, pageQuery, timeInput } from "./inputs.ts";
import { ALL_ROLES, READERS, type RouteTable, TRIGGERS } from "./route.ts";

const waitQuery = z.strictObject({
  wait: z.string().optional().describe('Holds the reply until the run ends, or for this long, such as "30s".'),
});

const triggerBody = z
  .strictObject({
    runId: z.string().nullish().describe("Makes the request safe to repeat. A random id, if left out."),
    params: z.unknown().optional(),
    logicalDate: timeInput.nullish(),
    runAt: timeInput.nullish().describe("The run stays queued until then. It is also the default logical date."),
    labels: z
      .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
      .nullish()
      .describe("Text to find the run by, besides the labels that its DAG gives it."),
  })
  .meta({ id: "Trigger" });
export type TriggerRequest = z.input<typeof triggerBody>;

const batchBody = z.strictObject({
  runs: z.array(triggerBody).describe(`Up to ${limits.runsPerRequest}. All start, or none.`),
});

const batchView = z.object({
  items: z.array(runView).describe("In the order of the request."),
  created: z.int().describe("How many of them did not exist before."),
});
export type Batch = z.infer<typeof batchView>;

const dagRunsQuery = pageQuery.extend({
  search: z
    .string()
    .trim()
    .max(limits.keyLength)
    .optional()
    .describe(
      'The start of a run id or of a key, with A to Z in either case. A start like "manual__" may be left out.',
    ),
  key: z.string().max(limits.keyLength).optional().describe("The whole key."),
  label: z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe('As "name:value". Repeat the parameter for runs that have all of several.'),
  state: choicesParam(runStates).optional().describe("One state, or several with commas between."),
  from: timeInput.optional().describe("The earliest logical date."),
  to: timeInput.optional().describe("The latest logical date."),
});

const runsQuery = dagRunsQuery.extend({ dagId: z.string().optional() });

const keyQueueView = z
  .object({
    key: z.string(),
    queued: z.int(),
    running: z.int(),
    longestWaitMs: z.int().describe("Of its queued runs, each since it was made or since its `runAt`. 0 with none."),
  })
  .meta({ id: "KeyQueue" });
export type KeyQueue = z.infer<typeof keyQueueView>;

const timelineView = z.object({
  tries: z.array(tryView.extend(instanceRefView.shape)).describe("All but each instance's latest try."),
  reschedules: z.array(rescheduleView.extend(instanceRefView.shape)),
  truncated: z.boolean().describe("One of the lists was cut short. Each task instance's own lists are whole."),
  ...staleness,
});
export type Timeline = z.infer<typeof timelineView>;

export const runRoutes = {
  trigger: {
    method: "POST",
    path: "/api/v1/dags/{dagId}/runs",
    summary: "Start a run",
    allow: TRIGGERS,
    query: waitQuery,
    body: triggerBody,
    response: runView,
    statuses: { 201: "The run is durable.", 200: "A run with this id and these params was there already." },
  },
  triggerBatch: {
    method: "POST",
    path: "/api/v1/dags/{dagId}/runs/batch",
    summary: "Start many runs, all or none",
    allow: TRIGGERS,
    query: waitQuery,
    body: batchBody,
    maxBodyBytes: limits.inputBytes,
    response: batchView,
    statuses: { 201: "The runs are durable.", 200: "Every run was there already." },
  },
  listRuns: {
    method: "GET",
    path: "/api/v1/runs",
    summary: "List the runs of all DAGs, latest logical date first",
    allow: READERS,
    query: runsQuery,
    response: pageOf(listedRunView).extend(staleness),
  },
  listDagRuns: {
    method: "GET",
    path: "/api/v1/dags/{dagId}/runs",
    summary: "List a DAG's runs, latest logical date first",
    allow: READERS,
    query: dagRunsQuery,
    response: pageOf(listedRunView).extend(staleness),
  },
  listKeys: {
    method: "GET",
    path: "/api/v1/dags/{dagId}/keys",
    summary: "List the keys that have unfinished runs, longest queue first",
    allow: READERS,
    query: pageQuery,
    response: pageOf(keyQueueView).extend(staleness),
  },
  getRun: {
    method: "GET",
    path: "/api/v1/dags/{dagId}/runs/{runId}",
    summary: "Read a run, or wait for it to end",
    allow: ALL_ROLES,
    query: waitQuery,
    response: runView,
  },
  getRunGraph: {
    method: "GET",
    path: "/api/v1/dags/{dagId}/runs/{runId}/graph",
    summary: "Read the graph that a run started with",
    allow: READERS,
    response: pageOf(graphTaskView),
  },
  getRunTimeline: {
    method: "GET",
    path: "/api/v1/dags/{dagId}/runs/{runId}/timeline",
    summary: "Read the earlier tries and the reschedules of all a run's tasks",
    allow: READERS,
    response: timelineView,
  },
} as const satisfies RouteTable;
