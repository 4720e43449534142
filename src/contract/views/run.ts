import { z } from "zod";
import { taskKinds, triggerRules } from "../spec.ts";
import { runStates, runTriggers } from "../states.ts";
import { taskCountsView, time, waitingOnView } from "./common.ts";

export const runSummaryView = z
  .object({
    dagId: z.string(),
    runId: z.string(),
    state: z.enum(runStates),
    trigger: z.enum(runTriggers),
    triggeredBy: z.string().nullable(),
    logicalDate: time,
    dataInterval: z.object({ start: time, end: time }),
    createdAt: time,
    startedAt: time.nullable(),
    endedAt: time.nullable(),
    idleMs: z.int().describe("How long it lay finished before a repair reopened it. Leave this out of its duration."),
    note: z.string().nullable(),
    key: z.string().nullable().describe("The group that it takes turns with, and that limits for each key apply to."),
    priority: z.number().describe("Higher runs go first."),
    labels: z.record(z.string(), z.string()),
    runAt: time.nullable().describe("It stays queued until then."),
    backfillId: z.string().nullable(),
    late: z.boolean().describe("The run passed its DAG's deadline."),
    taskCounts: taskCountsView.describe("Tasks by state. A mapped task counts once."),
  })
  .meta({ id: "RunSummary" });
export type RunSummary = z.infer<typeof runSummaryView>;

export const runView = runSummaryView
  .extend({
    params: z.unknown(),
    waitingOn: waitingOnView.nullable().describe("Why a queued run has not started."),
    calledBy: z
      .object({ dagId: z.string(), runId: z.string(), taskId: z.string(), mapIndex: z.int(), step: z.string() })
      .nullable()
      .describe("The step that started it with `step.call`."),
  })
  .meta({ id: "Run" });
export type RunView = z.infer<typeof runView>;

export const graphTaskView = z
  .object({
    taskId: z.string(),
    kind: z.enum(taskKinds),
    upstream: z.array(z.string()),
    triggerRule: z.enum(triggerRules),
    each: z.string().nullable(),
    settled: z.array(z.string()).describe("The upstream tasks that it takes however they ended."),
    teardownOf: z.string().nullable(),
  })
  .meta({ id: "GraphTask" });
export type GraphTask = z.infer<typeof graphTaskView>;

export const longestWaitView = z.object({ taskId: z.string(), since: time, reason: z.string() });

export const listedRunView = runSummaryView
  .extend({
    longestWait: longestWaitView
      .nullable()
      .describe("The task that has waited longest, other than for a task or in a sleep."),
  })
  .meta({ id: "ListedRun" });
