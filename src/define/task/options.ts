// The run-time check of what types.ts states as types.
import { z } from "zod";
import { limits } from "../../contract/limits.ts";
import { forCode, forEveryTask, forMaps, forTimedWaits } from "../../contract/plain-options.ts";
import { type TaskKind, triggerRules } from "../../contract/spec.ts";
import { formatDuration } from "../../engine/kernel/time/duration.ts";
import { assetOption } from "../asset.ts";
import type { TaskCallbackContext, TaskContext } from "../definition.ts";
import type { Task } from "../handles.ts";
import {
  callable,
  duration,
  flag,
  kind,
  listOf,
  name,
  oneOf,
  optionsOf,
  positiveDuration,
  wholeNumber,
  zodSchema,
} from "../options/kinds.ts";
import { checksOf } from "./plain-options.ts";
import type { Upstream } from "./types.ts";

type TaskCode = (context: TaskContext) => unknown;

const code = callable<TaskCode>();
const callback = callable<(context: TaskCallbackContext) => unknown>().optional();

export const taskOption = kind<Task>(
  "a task, as .task() returns it",
  (value) => typeof value === "object" && value !== null && "id" in value && "dagId" in value,
);

const upstream = kind<Upstream>(
  "a task, as .task() returns it, or settled(task)",
  (value) => taskOption.safeParse(value).success,
);

const callTimeout = positiveDuration.refine((ms) => ms <= limits.taskTimeoutMs, {
  error: ({ input }) =>
    `is ${formatDuration(Number(input))}, and the limit is ${formatDuration(limits.taskTimeoutMs)}. ` +
    "Split longer work into steps, each of which has this time.",
});

const circuitOptions = optionsOf({
  maxFailures: wholeNumber(1),
  window: positiveDuration.optional(),
  resetDelay: positiveDuration.optional(),
  whenOpen: oneOf(["skip", "wait", "fail"]).optional(),
  maxWait: positiveDuration.optional(),
  countRetries: flag.optional(),
  key: kind<string | TaskCode>(
    `a function, or a string of 1 to ${limits.keyLength} characters`,
    (value) =>
      typeof value === "function" || (typeof value === "string" && value !== "" && value.length <= limits.keyLength),
  ).optional(),
});
export type CircuitOptions = z.infer<typeof circuitOptions>;

const keyedPool = optionsOf({ name, key: code });

/** Each form gets its own message, which a union would lose. */
const poolOption = z.unknown().transform((value, context) => {
  const result = (typeof value === "object" ? keyedPool : name).safeParse(value);
  for (const issue of result.error?.issues ?? []) context.addIssue({ ...issue });
  return result.data ?? z.NEVER;
});

export const shared = { ...checksOf(forEveryTask), onSuccess: callback, onFailure: callback };

const graph = {
  ...shared,
  after: listOf(upstream).optional(),
  triggerRule: oneOf(triggerRules).optional(),
  when: code.optional(),
  updates: listOf(assetOption).optional(),
};

const execution = {
  ...checksOf(forCode),
  pool: poolOption.nullish(),
  retryDelay: duration.optional(),
  backoff: oneOf(["fixed", "exponential"]).optional(),
  maxRetryDelay: duration.optional(),
  retryPolicy: z.unknown().optional(),
  circuitBreaker: circuitOptions.nullish(),
  timeout: callTimeout.optional(),
  onRetry: callback,
};

export const defaultsOptions = optionsOf({ ...shared, ...execution });
export type Defaults = z.infer<typeof defaultsOptions>;

const mapping = { each: upstream.optional(), teardownOf: taskOption.optional(), ...checksOf(forMaps) };

const plainTask = optionsOf({ ...graph, ...execution, ...mapping, run: code });

const sensor = optionsOf({
  ...graph,
  ...execution,
  ...mapping,
  poke: code,
  timeout: positiveDuration,
  interval: positiveDuration.optional(),
  maxInterval: positiveDuration.optional(),
  pokeTimeout: callTimeout.optional(),
  ...checksOf(forTimedWaits),
});

const waitHints = new Map([["each", "Only .task() and .sensor() can be mapped."]]);

const sleep = optionsOf({ ...graph, duration }, waitHints);

const event = optionsOf(
  {
    ...graph,
    schema: zodSchema.optional(),
    timeout: positiveDuration,
    ...checksOf(forTimedWaits),
  },
  waitHints,
);

/** The options of any kind of task, with durations in milliseconds. */
export type GivenOptions = Partial<
  z.infer<typeof plainTask> & z.infer<typeof sensor> & z.infer<typeof sleep> & z.infer<typeof event>
>;

export const optionsByKind: Record<TaskKind, z.ZodType<GivenOptions>> = { task: plainTask, sensor, sleep, event };
