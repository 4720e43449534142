// A DAG as its code defines it.
import { z } from "zod";
import { type PlainOption, plainOptions, type PlainView } from "../plain-options.ts";
import { staleness, time } from "./common.ts";
import { graphTaskView, runSummaryView } from "./run.ts";

const jsonSchemaView = z.record(z.string(), z.unknown());

const duration = z.string().describe('Such as "30s" or "1h30m".');

const scheduleView = z.object({
  type: z.enum(["cron", "interval", "assets"]),
  expression: z.string().describe(`The cron lines with "; " between them, the interval or the assets' names.`),
  description: z.string().describe("The schedule in words."),
});

const recentRunView = runSummaryView.pick({
  runId: true,
  state: true,
  logicalDate: true,
  startedAt: true,
  endedAt: true,
});

export const dagSummaryView = z
  .object({
    dagId: z.string(),
    description: z.string().nullable(),
    tags: z.array(z.string()),
    schedule: scheduleView.nullable(),
    timezone: z.string(),
    nextTick: time.nullable().describe("Null while the DAG is paused."),
    paused: z.boolean(),
    pausedReason: z.string().nullable(),
    removed: z.boolean().describe("No longer in the code. Its history can still be read."),
    taskCount: z.int(),
    recentRuns: z.array(recentRunView).describe("The latest ten, newest first."),
  })
  .meta({ id: "DagSummary" });
export type DagSummary = z.infer<typeof dagSummaryView>;

function viewOf(option: PlainOption): z.ZodType {
  const view = {
    flag: z.boolean(),
    integer: z.int(),
    duration,
    name: z.string(),
    queue: z.string(),
    function: z.literal(true),
  }[option.type];
  return option.default === undefined ? view.nullable() : view;
}

const plainViews = Object.fromEntries(plainOptions.map(([name, option]) => [name, viewOf(option)])) as {
  [Name in keyof PlainView]: z.ZodType<PlainView[Name]>;
};

const dagTaskView = graphTaskView
  .extend({
    ...plainViews,
    retryDelay: duration,
    backoff: z.enum(["fixed", "exponential"]),
    maxRetryDelay: duration,
    hasRetryPolicy: z.boolean(),
    hasWhen: z.boolean(),
    hasPoolKey: z.boolean(),
    timeout: duration.describe("For one execution."),
    wait: duration.nullable().describe("A sensor's or an event's timeout, or a sleep's duration."),
    interval: duration.nullable().describe("Between a sensor's pokes."),
    intervalBackoff: z.enum(["fixed", "exponential"]).nullable().describe("A sensor's own `backoff`."),
    maxInterval: duration.nullable(),
    worstCaseWait: duration.nullable().describe("Over all tries and waits. Null when only a policy function knows."),
    circuitBreaker: z
      .object({
        maxFailures: z.int(),
        window: duration.nullable(),
        resetDelay: duration.nullable(),
        whenOpen: z.enum(["skip", "wait", "fail"]),
        maxWait: duration,
        countRetries: z.boolean(),
        sharedKey: z.string().nullable(),
        split: z.boolean().describe("There is one circuit for each key, so its routes need `?key=`."),
      })
      .nullable(),
    updates: z.array(z.string()).describe("The assets that a success updates."),
    callbacks: z.array(z.enum(["onRetry", "onFailure", "onSuccess"])).describe("Those that are set."),
    eventSchema: jsonSchemaView.nullable(),
  })
  .meta({ id: "DagTask" });
export type DagTask = z.infer<typeof dagTaskView>;

export const dagView = dagSummaryView
  .extend({
    tasks: z.array(dagTaskView).describe("Upstream tasks first. Empty for a removed DAG."),
    paramsSchema: jsonSchemaView.nullable().describe("The JSON Schema of what a trigger takes."),
    startDate: time.nullable(),
    endDate: time.nullable(),
    except: z.array(z.iso.date()).describe("The local dates that have no tick."),
    catchup: z.boolean(),
    maxActiveRuns: z.int().nullable(),
    hasKey: z.boolean(),
    maxActiveRunsPerKey: z.int().nullable(),
    debounce: duration.nullable(),
    priority: z.int().nullable().describe("Null when a function gives it."),
    hasLabels: z.boolean(),
    overlap: z.enum(["allow", "queue", "skip", "cancel"]),
    maxConsecutiveFailedRuns: z.int().nullable(),
    timeout: duration.nullable(),
    deadline: duration.nullable(),
    webhook: z
      .object({
        scheme: z.string(),
        path: z.string(),
        tolerance: duration.nullable().describe("Null for a custom check."),
        hasFilter: z.boolean(),
        hasMap: z.boolean(),
        hasKey: z.boolean(),
      })
      .nullable(),
    hasAround: z.boolean(),
    callbacks: z.array(z.enum(["onSuccess", "onDegraded", "onFailure"])).describe("Those that are set."),
    activeRuns: z.int(),
    ...staleness,
  })
  .meta({ id: "Dag" });
export type Dag = z.infer<typeof dagView>;
