import { z } from "zod";
import { limits } from "../../contract/limits.ts";
import { runStates, taskStates } from "../../contract/states.ts";
import { instanceRefView, logLineView, rescheduleView, tryView } from "../../contract/views/instance.ts";
import { time } from "../../contract/views/common.ts";
import { runSummaryView, runView } from "../../contract/views/run.ts";
import { choice, choicesParam, flagParam, integerParam, noteInput, pageQuery, timeInput } from "./common.ts";

export const waitQuery = z.strictObject({
  wait: z.string().optional().describe('Holds the reply until the run ends, or for this long, such as "30s".'),
});

export const triggerBody = z
  .strictObject({
    runId: z.string().nullish().describe("Makes the request safe to repeat. A random id, if left out."),
    params: z.unknown().optional(),
    logicalDate: timeInput.nullish(),
  })
  .meta({ id: "Trigger" });
export type TriggerRequest = z.input<typeof triggerBody>;

export const batchBody = z.strictObject({
  runs: z.array(triggerBody).min(1).describe(`Up to ${limits.runsPerRequest}. All start, or none.`),
});

export const batchView = z.object({
  items: z.array(runView).describe("In the order of the request."),
  created: z.int().describe("How many of them did not exist before."),
});
export type Batch = z.infer<typeof batchView>;

export const longestWaitView = z.object({ taskId: z.string(), since: time, reason: z.string() });

export const listedRunView = runSummaryView
  .extend({
    longestWait: longestWaitView.nullable().describe("The task that has waited longest, other than for a task."),
  })
  .meta({ id: "ListedRun" });

export const dagRunsQuery = pageQuery.extend({
  state: choicesParam(runStates).optional().describe("One state, or several with commas between."),
  from: timeInput.optional().describe("The earliest logical date."),
  to: timeInput.optional().describe("The latest logical date."),
});

export const runsQuery = dagRunsQuery.extend({ dagId: z.string().optional() });

export const cancelBody = z.strictObject({ note: noteInput.optional() });

const mapIndexInput = z.int().min(-1).max(limits.mappedItems);

const clearOptions = z.strictObject({
  taskIds: z.array(z.string()).min(1).max(limits.tasksPerDag).optional().describe("Every task, if left out."),
  downstream: z.boolean().default(false).describe("Also clears all that follows these tasks."),
  onlyFailed: z.boolean().default(false),
  fresh: z.boolean().default(false).describe("Gives them new idempotency keys, so that services do the work again."),
  dryRun: z.boolean().default(false),
});

export const clearBody = clearOptions.extend({
  mapIndex: mapIndexInput.optional().describe("Only this item of the mapped tasks named."),
});
export type ClearRequest = z.input<typeof clearBody>;

const graphChange = {
  joins: z.array(z.string()).describe("The tasks of today's code that the run gains."),
  leaves: z.array(z.string()).describe("The tasks that it loses."),
};

export const runChangeView = runView
  .extend({
    changed: z.array(instanceRefView).describe("The task instances that changed, or would in a dry run."),
    ...graphChange,
  })
  .meta({ id: "RunChange" });
export type RunChange = z.infer<typeof runChangeView>;

export const bulkClearBody = clearOptions.extend({
  from: timeInput.describe("The earliest logical date."),
  to: timeInput.describe("The latest logical date. A date alone includes that whole day."),
  states: z.array(choice(runStates)).min(1).optional().describe("Only runs in these states."),
  cursor: pageQuery.shape.cursor,
});
export type BulkClearRequest = z.input<typeof bulkClearBody>;

export const bulkClearView = z.object({
  items: z.array(
    z.object({
      runId: z.string(),
      changed: z.int().describe("Task instances cleared."),
      ...graphChange,
      refused: z.string().nullable().describe("Why this run was left as it is."),
    }),
  ),
  nextCursor: z.string().nullable().describe("Send the request again with this as `cursor` for the next runs."),
});
export type BulkClear = z.infer<typeof bulkClearView>;

export const instancesQuery = pageQuery.extend({
  limit: integerParam(1, limits.pageSize).default(limits.pageSize),
  taskId: z.string().optional(),
  state: choice(taskStates).optional(),
  fold: flagParam.optional().describe("One entry for a mapped task, in place of its items."),
  outputs: flagParam.optional().describe("False leaves every `output` null."),
});

export const instanceQuery = z.strictObject({
  mapIndex: integerParam(-1, limits.mappedItems).default(-1).describe("An item of a mapped task."),
});

export const instancePageQuery = pageQuery.extend(instanceQuery.shape);

export const logsQuery = instancePageQuery.extend({
  limit: integerParam(1, limits.pageSize).default(limits.pageSize),
  tryNumber: integerParam(1, Number.MAX_SAFE_INTEGER).optional(),
});

export const logsView = z.object({
  items: z.array(logLineView),
  nextCursor: z.string().nullable(),
  followCursor: z.string().nullable().describe("Send this as `cursor` later, for the lines written since."),
  finished: z.boolean().describe("The task instance has ended and history has all its lines."),
});
export type Logs = z.infer<typeof logsView>;

export const timelineView = z.object({
  tries: z.array(tryView.extend(instanceRefView.shape)).describe("All but each instance's latest try."),
  reschedules: z.array(rescheduleView.extend(instanceRefView.shape)),
  truncated: z.boolean().describe("One of the lists was cut short. Each task instance's own lists are whole."),
});
export type Timeline = z.infer<typeof timelineView>;

export const markBody = z.strictObject({
  state: choice(["success", "failed", "skipped"]),
  mapIndex: mapIndexInput.optional(),
  output: z.unknown().optional().describe("What the tasks that read it get. Only with success."),
  note: noteInput.optional(),
});
export type MarkRequest = z.input<typeof markBody>;

export const eventBody = z.unknown().describe("The event's value.");

export const eventReceiptView = z.object({
  created: z.boolean().describe("False when the same event had already been delivered."),
});
export type EventReceipt = z.infer<typeof eventReceiptView>;

export const webhookReceiptView = z.object({
  runId: z.string().nullable().describe("Null when the DAG's filter ignored the delivery."),
});
