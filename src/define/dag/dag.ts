import { z } from "zod";
import type { DagSpec, TaskKind } from "../../contract/spec.ts";
import type { Dag, DagOptions } from "./types.ts";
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
import { defaultsFiller } from "../params/defaults.ts";
import { parseParams } from "../params/check.ts";
import { compilePolicy } from "../policy/compile.ts";
import type { LoosePolicy } from "../policy/types.ts";
import { setOptions } from "../task/resolve.ts";
import { resolveSchedule } from "./schedule.ts";
import { dagPlace, taskAdder } from "../task/adder.ts";
import { defaultsOptions } from "../task/options.ts";
import { defineWebhook } from "../webhooks/webhook.ts";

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

function findConflict(definition: DagDefinition): string | undefined {
  const { catchup, overlap, maxActiveRuns = 1, timetable } = definition.spec;
  if (catchup && !timetable) return "catchup needs a cron or interval schedule.";
  if (catchup && (overlap === "skip" || overlap === "cancel")) {
    return `catchup runs every tick, and overlap "${overlap}" would drop some. Use overlap "queue", or turn catchup off.`;
  }
  if (overlap !== "allow" && maxActiveRuns > 1) {
    return `overlap "${overlap}" means one run at a time, but maxActiveRuns is ${maxActiveRuns}. Remove one of the two.`;
  }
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
    description,
    tags,
    callbacks,
    ...schedule,
  };
  const conflict = findConflict(definition);
  if (conflict) throw new DefinitionError(where, conflict);
  if (given.webhook !== undefined) definition.webhook = defineWebhook(where, definition, given.webhook);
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
