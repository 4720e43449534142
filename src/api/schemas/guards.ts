import { z } from "zod";
import { limits } from "../../contract/limits.ts";
import { circuitStates } from "../../contract/states.ts";
import { time } from "../../contract/views/common.ts";
import { circuitEventKinds } from "../../contract/views/guards.ts";
import { choicesParam, noteInput, pageQuery, timeInput } from "./common.ts";

export const circuitQuery = z.strictObject({
  key: z.string().min(1).max(limits.keyLength).optional().describe("Which circuit, when `key` is a function."),
});

export const circuitsQuery = pageQuery.extend({
  state: choicesParam(circuitStates).optional().describe("One state, or several with commas between."),
});

export const circuitHistoryQuery = pageQuery.extend(circuitQuery.shape);

export const openCircuitBody = z.strictObject({
  reason: noteInput.optional(),
  until: timeInput.optional().describe("When a probe may run. With neither this nor `duration`, open until reset."),
  duration: z.string().optional().describe('In place of `until`, such as "2h".'),
});
export type OpenCircuitRequest = z.input<typeof openCircuitBody>;

export const circuitEventView = z
  .object({
    at: time,
    event: z.enum(circuitEventKinds),
    reason: z.string(),
    actor: z.string().nullable(),
  })
  .meta({ id: "CircuitEvent" });
export type CircuitEvent = z.infer<typeof circuitEventView>;

export const replayView = z
  .object({
    runs: z.array(z.object({ dagId: z.string(), runId: z.string() })),
    instances: z.int().describe("Skipped task instances that run again."),
    more: z.boolean().describe("There were too many for one request: send it again."),
  })
  .meta({ id: "Replay" });
export type Replay = z.infer<typeof replayView>;

export const poolPatchBody = z.strictObject({
  slots: z.int().min(0).max(limits.poolSlots).nullable().describe("Null goes back to the size in the code."),
});
