// What objects answer and the API passes on unchanged. The rules import only the types.
import { z } from "zod";
import { taskStates } from "../states.ts";

export const time = z.string().meta({ format: "date-time" });

export const taskCountsView = z.partialRecord(z.enum(taskStates), z.int());

export const errorView = z.object({ name: z.string(), message: z.string() }).meta({ id: "TaskError" });
export type ErrorView = z.infer<typeof errorView>;

export const waitingOnView = z
  .object({
    kind: z.enum([
      "upstream",
      "worker",
      "execution",
      "retry",
      "reschedule",
      "sensor",
      "circuit",
      "pool",
      "concurrency",
      "past",
      "event",
      "sleep",
      "run",
      "items",
      "paused",
      "max_active_runs",
      "key",
      "run_at",
      "debounce",
    ]),
    reason: z.string().describe("A sentence that says what is waited for."),
    step: z.string().optional().describe("The step that waits, if one does."),
    until: time.nullable().describe("When the wait is expected to end, if that is known."),
    givesUpAt: time.nullable().describe("When a timeout, deadline or bound ends the wait for good."),
  })
  .meta({ id: "WaitingOn" });
export type WaitingOn = z.infer<typeof waitingOnView>;

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export const pageOf = <Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; nextCursor: z.ZodNullable<z.ZodString> }> =>
  z.object({ items: z.array(item), nextCursor: z.string().nullable() });

/** For an answer that is read from history after history was asked to catch up. */
export const staleness = {
  stale: z
    .literal(true)
    .optional()
    .describe("Set when history did not catch up in time: the latest changes may be missing."),
};

const faultView = z.object({
  field: z.string().describe('Its place in the body or the query, such as "params.ids[2]". Empty for the whole.'),
  message: z.string(),
});
export type Fault = z.infer<typeof faultView>;

export const problemView = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string().describe("What went wrong, and what to do about it."),
    errors: z.array(faultView).optional().describe("The fields at fault, where the refusal is about some."),
  })
  .meta({ id: "Problem" });
export type Problem = z.infer<typeof problemView>;
