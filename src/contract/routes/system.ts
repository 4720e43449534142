import { z } from "zod";
import { pageOf, staleness, time } from "../views/common.ts";
import { circuitView } from "../views/guards.ts";
import { listedRunView, longestWaitView } from "../views/run.ts";
import { pageQuery, searchParam } from "./inputs.ts";
import { ALL_ROLES, OPERATORS, READERS, type RouteTable } from "./route.ts";

const auditQuery = pageQuery.extend({
  dagId: z.string().optional(),
  search: searchParam("the actor, the action, the DAG, the run or the detail"),
});

const auditView = z
  .object({
    id: z.string(),
    at: time,
    actor: z.string(),
    action: z.string().describe('Such as "run.cancel" or "circuit.reset".'),
    dagId: z.string().nullable(),
    runId: z.string().nullable(),
    detail: z.string(),
  })
  .meta({ id: "AuditEntry" });
export type AuditEntry = z.infer<typeof auditView>;

const runsByDag = z.array(z.object({ dagId: z.string(), runs: z.int() }));

const overviewView = z
  .object({
    openCircuits: z.array(circuitView).describe("Open or half open."),
    failedRuns: z.array(listedRunView).describe("Failed or degraded in the last 24 hours, latest end first."),
    failedDags: runsByDag.describe("Every DAG with such runs, and how many it has."),
    lateRuns: z.array(listedRunView).describe("Unfinished, and past their DAG's deadline."),
    lateDags: runsByDag.describe("Every DAG with late runs, and how many it has."),
    longWaits: z
      .array(longestWaitView.extend({ dagId: z.string(), runId: z.string() }))
      .describe("Tasks that have waited over 15 minutes, longest first."),
    waitingDags: runsByDag.describe("Every DAG with long waits, and how many of its runs have one."),
    pausedDags: z.array(z.object({ dagId: z.string(), reason: z.string().nullable() })),
    totals: z
      .object({ openCircuits: z.int(), failedRuns: z.int(), lateRuns: z.int(), longWaits: z.int() })
      .describe("How long each of these lists would be if it were whole."),
  })
  .describe(
    "A list of runs or waits has one of every DAG concerned, and of circuits one of every task; then more, up to 50.",
  )
  .meta({ id: "Overview" });
export type Overview = z.infer<typeof overviewView>;

export const checkNames = [
  "bindings",
  "database",
  "migrations",
  "queue",
  "cron",
  "alarms",
  "history",
  "storage",
  "secrets",
] as const;

const checkView = z.object({
  name: z.enum(checkNames),
  status: z.enum(["ok", "warning", "failed"]),
  detail: z.string().describe("What was found."),
  mend: z.string().nullable().describe("What to do about it."),
});
export type Check = z.infer<typeof checkView>;

const diagnosticsView = z
  .object({ ok: z.boolean().describe("No check failed."), checks: z.array(checkView) })
  .meta({ id: "Diagnostics" });
export type Diagnostics = z.infer<typeof diagnosticsView>;

const duration = z.templateLiteral([z.number(), "ms"]).optional();

const timingsView = z
  .object({
    queueDelayMs: z.number().nullable().describe("From a send to its consumer. Null if the queue is busy or silent."),
    callMs: z.number().describe("A call from this Worker to an object, there and back."),
    commitMs: z.number().describe("What a durable write adds to a call."),
    runnerStartMs: z.number().nullable().describe("Until a new runner calls. Null if runners are off, or none came."),
    platform: z
      .object({ queueDelay: duration, callTime: duration, commitTime: duration, newObjectTime: duration })
      .describe("The same as the test kit's option."),
  })
  .meta({ id: "Timings" });
export type Timings = z.infer<typeof timingsView>;

const healthView = z.object({ status: z.literal("ok") });

export const systemRoutes = {
  health: {
    method: "GET",
    path: "/healthz",
    summary: "Check that the Worker answers",
    allow: "anyone",
    response: healthView,
    standsAlone: true,
  },
  overview: {
    method: "GET",
    path: "/api/v1/overview",
    summary: "Read what needs attention",
    allow: READERS,
    response: overviewView,
  },
  listAudit: {
    method: "GET",
    path: "/api/v1/audit",
    summary: "List who changed what, latest first",
    allow: READERS,
    query: auditQuery,
    response: pageOf(auditView).extend(staleness),
  },
  metrics: {
    method: "GET",
    path: "/api/v1/metrics",
    summary: "Read the metrics, for Prometheus",
    allow: READERS,
    produces: "text/plain; version=0.0.4; charset=utf-8",
  },
  diagnostics: {
    method: "GET",
    path: "/api/v1/diagnostics",
    summary: "Check the deployment, with a mend for each fault",
    allow: OPERATORS,
    response: diagnosticsView,
    standsAlone: true,
  },
  timings: {
    method: "POST",
    path: "/api/v1/diagnostics/timings",
    summary: "Time a queue delivery, a call, a commit and a runner's start",
    allow: OPERATORS,
    response: timingsView,
  },
  getOpenApi: {
    method: "GET",
    path: "/api/v1/openapi.json",
    summary: "Read this document",
    allow: ALL_ROLES,
    response: z.object({}).loose(),
    standsAlone: true,
  },
} as const satisfies RouteTable;
