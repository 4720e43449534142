import { z } from "zod";
import { circuitStates } from "../states.ts";
import { time } from "./common.ts";

export const circuitView = z
  .object({
    dagId: z.string().nullable().describe("Null for a shared circuit, unless it is read through a task."),
    taskId: z.string().nullable(),
    key: z.string().nullable(),
    state: z.enum(circuitStates),
    failureCount: z.int(),
    maxFailures: z.int(),
    failures: z.array(time).describe("The failures that count now."),
    window: z.string().nullable(),
    resetDelay: z.string().nullable(),
    whenOpen: z.enum(["skip", "wait", "fail"]),
    maxWait: z.string().nullable().describe('How long a task waits before it fails. Null unless `whenOpen` is "wait".'),
    openedAt: time.nullable(),
    openedReason: z.string().nullable(),
    resetAfter: time.nullable().describe("When the next probe may run."),
    waiting: z.int().describe("Instances parked on the circuit."),
  })
  .meta({ id: "CircuitBreaker" });
export type CircuitView = z.infer<typeof circuitView>;

export const circuitEventKinds = ["opened", "reopened", "closed", "reset", "opened_by_hand"] as const;
export type CircuitEventKind = (typeof circuitEventKinds)[number];

const poolUser = z.object({ dagId: z.string(), runId: z.string(), taskId: z.string(), mapIndex: z.int(), since: time });

export const poolView = z
  .object({
    name: z.string(),
    key: z.string().nullable().describe("Whose share this is. Null for that of the tasks which name no key."),
    slots: z.int(),
    definedSlots: z.int().describe("The size in the code, which a resize overrides until the code changes it."),
    used: z.int(),
    waiting: z.int(),
    rateLimit: z.object({ limit: z.int(), per: z.string() }).nullable(),
    heldUntil: time.nullable().describe("A reschedule holds back the whole pool until then."),
    holders: z.array(poolUser).describe("The first 100."),
    waiters: z.array(poolUser.extend({ priority: z.int() })).describe("The first 100, next in line first."),
    keys: z
      .array(z.object({ key: z.string(), used: z.int(), waiting: z.int(), heldUntil: time.nullable() }))
      .describe("The first 100 keys that are in use. Each has the pool's slots and rate limit to itself."),
  })
  .meta({ id: "Pool" });
export type PoolView = z.infer<typeof poolView>;
