import { z } from "zod";
import { limits } from "../../contract/limits.ts";
import type { DagSpec, TaskKind } from "../../contract/spec.ts";
import { checkLabels } from "../../engine/kernel/values/labels.ts";
import type { Around, DagDefinition, RunCallbackContext } from "../definition.ts";
import { DefinitionError, messageOf } from "../errors.ts";
import {
  callable,
  flag,
  kind,
  listOf,
  name,
  oneOf,
  optionsOf,
  positiveDuration,
  readOptions,
  text,
  wholeNumber,
  zodSchema,
} from "../options/kinds.ts";
import { parseParams } from "../params/check.ts";
import { defaultsFiller } from "../params/defaults.ts";
import { compilePolicy } from "../policy/compile.ts";
import type { LoosePolicy } from "../policy/types.ts";
import { dagPlace, taskAdder } from "../task/adder.ts";
import { defaultsOptions } from "../task/options.ts";
import { setOptions } from "../task/resolve.ts";
import { defineWebhook } from "../webhooks/webhook.ts";
import { resolveSchedule } from "./schedule.ts";
import { HIGHEST_PRIORITY, isPriority, traitsReader, type TraitOptions, type TraitsContext } from "./traits.ts";
import type { Dag, DagOptions } from "./types.ts";

const date = kind<string | Date>(
  'a Date or a string such as "2027-01-31"',
  (value) => typeof value === "string" || value instanceof Date,
);
// A Date is a moment, which falls on different dates in different zones.
const day = kind<string>('a string such as "2027-12-25"', (value) => typeof value === "string");
const callback = callable<(context: RunCallbackContext) => unknown>();

export const dagOptions = optionsOf({
  schedule: z.unknown(),
  timezone: text,
  startDate: date,
  endDate: date,
  except: listOf(day),
  catchup: flag,
  params: zodSchema,
  webhook: z.unknown(),
  maxActiveRuns: wholeNumber(1),
  key: callable<(context: TraitsContext) => unknown>(),
  maxActiveRunsPerKey: wholeNumber(1, limits.activeRunsPerKey),
  debounce: positiveDuration,
  priority: kind<TraitOptions["priority"]>(
    `a function, or a whole number within ±${HIGHEST_PRIORITY}`,
    (value) => typeof value === "function" || isPriority(value),
  ),
  labels: kind<object>('a function, or an object such as { team: "data" }', (value) => value instanceof Object),
  overlap: oneOf(["allow", "queue", "skip", "cancel"]),
  maxConsecutiveFailedRuns: wholeNumber(1),
  timeout: positiveDuration,
  deadline: positiveDuration,
  defaults: defaultsOptions,
  around: callable<Around>(),
  description: text,
  tags: listOf(text),
  onSuccess: callback,
  onDegraded: callback,
  onFailure: callback,
}).partial();

function findLabelsFault(labels: unknown = {}): string | undefined {
  try {
    if (typeof labels !== "function") checkLabels(labels);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function findConflict(definition: DagDefinition): string | undefined {
  const { catchup, overlap, maxActiveRuns = 1, maxActiveRunsPerKey, hasKey, debounceMs, timetable } = definition.spec;
  if (catchup && !timetable) return "catchup needs a cron or interval schedule.";
  if (catchup && (overlap === "skip" || overlap === "cancel")) {
    return `catchup runs every tick, and overlap "${overlap}" would drop some. Use overlap "queue", or turn catchup off.`;
  }
  if (catchup && debounceMs !== undefined)
    return "catchup runs every tick, and debounce would drop some. Remove one of the two.";
  if (maxActiveRunsPerKey !== undefined && !hasKey && !definition.webhook?.hasKey)
    return "maxActiveRunsPerKey needs a key. Add one, or use maxActiveRuns.";
  if (overlap !== "allow" && (maxActiveRunsPerKey ?? 1) > 1) {
    return `overlap "${overlap}" means one run of a key at a time, but maxActiveRunsPerKey is ${maxActiveRunsPerKey}. Remove one of the two.`;
  }
  if (overlap !== "allow" && maxActiveRuns > 1 && !hasKey) {
    return `overlap "${overlap}" means one run at a time, but maxActiveRuns is ${maxActiveRuns}. Remove one of the two.`;
  }
  return findLabelsFault(definition.traits.labels) ?? findParamsFault(definition);
}

function findParamsFault(definition: DagDefinition): string | undefined {
  if (!definition.schedule) return undefined;
  try {
    parseParams(definition, "{}");
    return undefined;
  } catch (error) {
    return `a scheduled run is given no params, so each needs a default. ${messageOf(error)}`;
  }
}

/** Defines a DAG. Add its tasks with `.task()`, then hand it to `createScheduler()`. */
export function dag<
  Id extends string,
  Schema extends z.ZodType = z.ZodUnknown,
  const Policy extends LoosePolicy<z.output<Schema>> = never,
>(id: Id, options: DagOptions<Schema, Policy> = {}): Dag<Id, z.output<Schema>, z.input<Schema>> {
  const where = dagPlace(readOptions("dag()", name, id, ["dagId"]));
  const given = readOptions(where, dagOptions, options);
  const { timetable, assets, ...schedule } = resolveSchedule(where, given);
  const callbacks = setOptions({
    onSuccess: given.onSuccess,
    onDegraded: given.onDegraded,
    onFailure: given.onFailure,
  });
  const spec: DagSpec = {
    id,
    tasks: [],
    timetable,
    assets,
    fillParams: given.params && defaultsFiller(given.params),
    catchup: given.catchup ?? false,
    maxActiveRuns: given.maxActiveRuns,
    hasKey: given.key !== undefined,
    maxActiveRunsPerKey: given.maxActiveRunsPerKey,
    debounceMs: given.debounce,
    overlap: given.overlap ?? "allow",
    maxConsecutiveFailedRuns: given.maxConsecutiveFailedRuns,
    timeoutMs: given.timeout,
    deadlineMs: given.deadline,
    callbacks: Object.keys(callbacks) as DagSpec["callbacks"],
  };
  const { params, around, description, tags = [], defaults = {} } = given;
  const definition: DagDefinition = {
    spec,
    tasks: new Map(),
    params,
    around,
    traits: { priority: given.priority, labels: given.labels },
    description,
    tags,
    callbacks,
    ...schedule,
  };
  if (given.webhook !== undefined) definition.webhook = defineWebhook(where, definition, given.webhook);
  // A webhook's key promises one run at a time.
  if (definition.webhook?.hasKey && spec.hasKey) spec.maxActiveRunsPerKey ??= 1;
  spec.traitsOf = traitsReader(definition, given);
  const conflict = findConflict(definition);
  if (conflict) throw new DefinitionError(where, conflict);
  if (defaults.retryPolicy !== undefined) {
    defaults.retryPolicy = compilePolicy(where, defaults.retryPolicy, ["defaults", "retryPolicy"]);
  }

  const add = taskAdder(definition, defaults);
  // A task's id and output exist as types only in the signatures of Dag.
  const method = (taskKind: TaskKind) => (taskId: string, taskOptions: unknown) =>
    add(taskKind, taskId, taskOptions) as never;
  return {
    id,
    definition,
    task: method("task"),
    sensor: method("sensor"),
    sleep: method("sleep"),
    waitForEvent: method("event"),
  };
}
