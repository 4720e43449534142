import { z } from "zod";
import { stepKinds } from "../steps.ts";
import { errorView, time } from "./common.ts";

export const stepView = z
  .object({
    name: z.string(),
    kind: z.enum(stepKinds).describe('"event" is `waitForEvent`, and "run" is `waitForRun`.'),
    state: z.enum(["success", "failed", "waiting"]).describe("A step is listed once it is stored, or waits."),
    startedAt: time,
    endedAt: time.nullable(),
    output: z.unknown(),
    error: errorView.nullable().describe("An error that the task's code caught."),
    until: time.nullable().describe("The end of a sleep, or a poll's next call."),
    givesUpAt: time.nullable(),
    run: z
      .object({ dagId: z.string(), runId: z.string() })
      .nullable()
      .describe("The run that it called or waited for."),
  })
  .meta({ id: "Step" });
export type StepView = z.infer<typeof stepView>;

export const stateEntryView = z
  .object({
    key: z.string(),
    value: z.unknown(),
    version: z.int().describe("Changes with the value."),
    updatedAt: time,
    updatedBy: z.string().describe("A person's name in the audit trail, or a task and its run."),
  })
  .meta({ id: "StateEntry" });
export type StateEntry = z.infer<typeof stateEntryView>;
