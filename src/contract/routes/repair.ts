import { z } from "zod";
import { limits } from "../limits.ts";
import { runStates } from "../states.ts";
import { instanceRefView } from "../views/instance.ts";
import { runView } from "../views/run.ts";
import { choice, noteInput, pageQuery, timeInput } from "./inputs.ts";
import { OPERATORS, type RouteTable } from "./route.ts";

const cancelBody = z.strictObject({ note: noteInput.optional() });

const mapIndexInput = z.int().min(-1).max(limits.mappedItems);

const clearOptions = z.strictObject({
  taskIds: z.array(z.string()).min(1).max(limits.tasksPerDag).optional().describe("Every task, if left out."),
  downstream: z.boolean().default(false).describe("Also clears all that follows these tasks."),
  onlyFailed: z.boolean().default(false),
  fresh: z.boolean().default(false).describe("Gives them new idempotency keys, so that services do the work again."),
  dryRun: z.boolean().default(false),
});

const clearBody = clearOptions.extend({
  mapIndex: mapIndexInput.optional().describe("Only this item of the mapped tasks named."),
});
export type ClearRequest = z.input<typeof clearBody>;

const graphChange = {
  joins: z.array(z.string()).describe("The tasks of today's code that the run gains."),
  leaves: z.array(z.string()).describe("The tasks that it loses."),
};

const runChangeView = runView
  .extend({
    changed: z.array(instanceRefView).describe("The task instances that changed, or would in a dry run."),
    ...graphChange,
  })
  .meta({ id: "RunChange" });
export type RunChange = z.infer<typeof runChangeView>;

const bulkClearBody = clearOptions.extend({
  from: timeInput.describe("The earliest logical date."),
  to: timeInput.describe("The latest logical date. A date alone includes that whole day."),
  states: z.array(choice(runStates)).min(1).optional().describe("Only runs in these states."),
  cursor: pageQuery.shape.cursor,
});
export type BulkClearRequest = z.input<typeof bulkClearBody>;

const bulkClearView = z.object({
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

const markBody = z.strictObject({
  state: choice(["success", "failed", "skipped"]),
  mapIndex: mapIndexInput.optional(),
  output: z.unknown().optional().describe("What the tasks that read it get. Only with success."),
  note: noteInput.optional(),
});
export type MarkRequest = z.input<typeof markBody>;

const RUN = "/api/v1/dags/{dagId}/runs/{runId}";

export const repairRoutes = {
  cancelRun: {
    method: "POST",
    path: `${RUN}/cancel`,
    summary: "Cancel a run",
    allow: OPERATORS,
    body: cancelBody,
    response: runChangeView,
  },
  clearRun: {
    method: "POST",
    path: `${RUN}/clear`,
    summary: "Clear tasks of a run, so that they run again",
    allow: OPERATORS,
    body: clearBody,
    response: runChangeView,
  },
  clearRuns: {
    method: "POST",
    path: "/api/v1/dags/{dagId}/runs/clear",
    summary: `Clear tasks in a range of runs, ${limits.runsPerBulkClear} runs a request`,
    allow: OPERATORS,
    body: bulkClearBody,
    response: bulkClearView,
  },
  markTask: {
    method: "POST",
    path: `${RUN}/taskInstances/{taskId}/mark`,
    summary: "Mark a task instance success, failed or skipped",
    allow: OPERATORS,
    body: markBody,
    response: runChangeView,
  },
  deleteRun: {
    method: "DELETE",
    path: RUN,
    summary: "Delete a finished run with its tries and logs",
    allow: OPERATORS,
  },
} as const satisfies RouteTable;
