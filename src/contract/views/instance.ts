import { z } from "zod";
import { logLevels, rescheduleSources, taskStates } from "../states.ts";
import { errorView, taskCountsView, time, waitingOnView } from "./common.ts";

const ranOn = z
  .string()
  .nullable()
  .describe('"queue", "runner", or for a routed task the binding of its queue or of its runner.');

export const instanceRefView = z
  .object({ taskId: z.string(), mapIndex: z.int().describe("-1 unless this is an item of a mapped task.") })
  .meta({ id: "TaskInstanceRef" });
export type InstanceRef = z.infer<typeof instanceRefView>;

export const instanceView = instanceRefView
  .extend({
    state: z.enum(taskStates),
    tryNumber: z.int().describe("0 until the first try starts."),
    rescheduleCount: z.int().describe("Reschedules by the retry policy in this try."),
    pokeCount: z.int(),
    redeliveryCount: z.int().describe("Executions that were lost and delivered again."),
    retryReason: z.string().nullable(),
    note: z.string().nullable(),
    error: errorView.nullable(),
    output: z.unknown(),
    waitingOn: waitingOnView.nullable(),
    startedAt: time.nullable().describe("The start of the latest try."),
    endedAt: time.nullable(),
    ranOn,
    itemCounts: taskCountsView.nullable().describe("For a mapped task: its items by state."),
    itemPreview: z
      .string()
      .nullable()
      .describe("For an item: the start of its value's JSON. Null once its list was replaced."),
    hasSteps: z.boolean().describe("It has used `step` or `state`."),
    sentBy: z.string().nullable().describe("For an event: who sent it. Also set while an early one is kept."),
  })
  .meta({ id: "TaskInstance" });
export type InstanceView = z.infer<typeof instanceView>;

export const tryView = z
  .object({
    tryNumber: z.int(),
    state: z.enum(taskStates).describe("How the try ended, or the instance's state while it lasts."),
    startedAt: time.nullable(),
    endedAt: time.nullable(),
    rescheduleCount: z.int(),
    retryReason: z.string().nullable(),
    error: errorView.nullable(),
    ranOn,
  })
  .meta({ id: "Try" });
export type TryView = z.infer<typeof tryView>;

export const rescheduleView = z
  .object({
    tryNumber: z.int(),
    source: z.enum(rescheduleSources),
    count: z.int().describe("From 1, for each try and source."),
    reason: z.string().nullable(),
    startedAt: time.describe("When the execution that asked for it began."),
    rescheduledAt: time,
    wakeAt: time.nullable().describe("Null when a circuit has no set time to reopen."),
    maxReschedules: z.int().nullable(),
    timeoutAt: time.nullable().describe("When rescheduleTimeout, a sensor's timeout or maxWait is reached."),
  })
  .meta({ id: "Reschedule" });
export type RescheduleView = z.infer<typeof rescheduleView>;

export const logLineView = z
  .object({ at: time, level: z.enum(logLevels), message: z.string(), tryNumber: z.int() })
  .meta({ id: "LogLine" });
export type LogLineView = z.infer<typeof logLineView>;
