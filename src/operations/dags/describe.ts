import cronstrue from "cronstrue";
import { z } from "zod";
import type { DagStatus } from "../../contract/history.ts";
import { plainOptions, type PlainSpec, type PlainView, specField } from "../../contract/plain-options.ts";
import type { Backoff, CircuitSpec } from "../../contract/spec.ts";
import type { Dag, DagSummary, DagTask } from "../../contract/views/definition.ts";
import type { GraphTask } from "../../contract/views/run.ts";
import type { DagDefinition, TaskDefinition } from "../../define/definition.ts";
import type { WebhookDefinition } from "../../define/webhooks/types.ts";
import { describeGraph } from "../../engine/dag/read/graph.ts";
import { formatDuration } from "../../engine/kernel/time/duration.ts";
import { normaliseCron } from "../../engine/timetable/cron-pattern.ts";
import type { RecentRun } from "../../history/queries/runs.ts";

const durationOrNull = (ms: number | null | undefined): string | null => (ms == null ? null : formatDuration(ms));
const timeOrNull = (ms: number | undefined): string | null => (ms === undefined ? null : new Date(ms).toISOString());

/** What a sender writes, so a field with a default is optional. */
const jsonSchemaOf = (schema: z.ZodType | undefined): Record<string, unknown> | null =>
  schema ? z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }) : null;

const cronInWords = (cron: string): string =>
  cronstrue.toString(normaliseCron(cron), { use24HourTimeFormat: true, throwExceptionOnParseError: false });

/** A list of holidays would fill a table's row. */
function exceptInWords(dates: string[]): string {
  if (dates.length === 0) return "";
  return `; except on ${dates.length > 2 ? `${dates.length} dates` : dates.join(" and ")}`;
}

function describeSchedule({ schedule, except = [], spec: { assets } }: DagDefinition): DagSummary["schedule"] {
  if (assets) {
    const names = assets.names.join(assets.mode === "all" ? " and " : " or ");
    return { type: "assets", expression: names, description: `After updates of ${names}` };
  }
  if (schedule?.type === "interval") {
    return {
      type: "interval",
      expression: schedule.every,
      description: `Every ${schedule.every}${exceptInWords(except)}`,
    };
  }
  if (schedule?.type !== "cron") return null;
  const description = schedule.crons.map(cronInWords).join("; ") + exceptInWords(except);
  return { type: "cron", expression: schedule.crons.join("; "), description };
}

export interface DagFacts {
  dagId: string;
  /** Missing once the DAG is removed from the code. */
  dag: DagDefinition | undefined;
  /** Missing until the DAG's object first wakes. */
  status: DagStatus | undefined;
  recentRuns: RecentRun[];
  nowMs: number;
}

export function summarizeDag({ dagId, dag, status, recentRuns, nowMs }: DagFacts): DagSummary {
  const paused = status?.paused ?? false;
  return {
    dagId,
    description: dag?.description ?? null,
    tags: dag?.tags ?? [],
    schedule: dag ? describeSchedule(dag) : null,
    timezone: dag?.timezone ?? "UTC",
    nextTick: paused ? null : timeOrNull(dag?.spec.timetable?.next(nowMs)),
    paused,
    pausedReason: status?.pausedReason ?? null,
    removed: !dag,
    taskCount: dag?.tasks.size ?? 0,
    recentRuns,
  };
}

const describeCircuitSettings = (circuit: CircuitSpec): DagTask["circuitBreaker"] => ({
  maxFailures: circuit.maxFailures,
  window: durationOrNull(circuit.windowMs),
  resetDelay: durationOrNull(circuit.resetDelayMs),
  whenOpen: circuit.whenOpen,
  maxWait: formatDuration(circuit.maxWaitMs),
  countRetries: circuit.countRetries,
  sharedKey: circuit.sharedKey ?? null,
  split: circuit.split,
});

const backoffName = ({ exponential }: Backoff): DagTask["backoff"] => (exponential ? "exponential" : "fixed");

function describePlainOptions(spec: PlainSpec): PlainView {
  const entries = plainOptions.map(([name, option]) => {
    const value = spec[specField(name, option)] ?? null;
    if (option.type === "function") return [name, value && true];
    return [name, option.type === "duration" ? durationOrNull(value as number | null) : value];
  });
  return Object.fromEntries(entries) as PlainView;
}

export function describeTask(
  { spec, decide, eventSchema, worstCaseWaitMs }: TaskDefinition,
  links: GraphTask,
): DagTask {
  return {
    ...links,
    ...describePlainOptions(spec),
    retryDelay: formatDuration(spec.retry.delayMs),
    backoff: backoffName(spec.retry),
    maxRetryDelay: formatDuration(spec.retry.maxDelayMs),
    hasRetryPolicy: decide !== undefined,
    hasWhen: spec.hasWhen,
    hasPoolKey: spec.hasPoolKey,
    timeout: formatDuration(spec.timeoutMs),
    wait: durationOrNull(spec.waitMs),
    interval: durationOrNull(spec.poke?.delayMs),
    intervalBackoff: spec.poke ? backoffName(spec.poke) : null,
    maxInterval: durationOrNull(spec.poke?.maxDelayMs),
    worstCaseWait: durationOrNull(worstCaseWaitMs),
    circuitBreaker: spec.circuit ? describeCircuitSettings(spec.circuit) : null,
    updates: spec.updates,
    callbacks: spec.callbacks,
    eventSchema: jsonSchemaOf(eventSchema),
  };
}

function describeWebhook(
  { scheme, toleranceMs, hasFilter, hasMap, hasKey }: WebhookDefinition,
  path: string,
): Dag["webhook"] {
  return { scheme, path, tolerance: durationOrNull(toleranceMs), hasFilter, hasMap, hasKey };
}

export function describeDag(facts: DagFacts, activeRuns: number, basePath: string, withTasks = true): Dag {
  const { dagId, dag } = facts;
  const tasks = withTasks && dag ? [...dag.tasks.values()] : [];
  const graph = describeGraph({ tasks: tasks.map((task) => task.spec) });
  return {
    ...summarizeDag(facts),
    tasks: tasks.map((task, position) => describeTask(task, graph[position] as GraphTask)),
    paramsSchema: jsonSchemaOf(dag?.params),
    startDate: timeOrNull(dag?.startDateMs),
    endDate: timeOrNull(dag?.endDateMs),
    except: dag?.except ?? [],
    catchup: dag?.spec.catchup ?? false,
    maxActiveRuns: dag?.spec.maxActiveRuns ?? null,
    hasKey: dag?.spec.hasKey ?? false,
    maxActiveRunsPerKey: dag?.spec.maxActiveRunsPerKey ?? null,
    debounce: durationOrNull(dag?.spec.debounceMs),
    priority: typeof dag?.traits.priority === "function" ? null : Number(dag?.traits.priority ?? 0),
    hasLabels: dag?.traits.labels !== undefined,
    overlap: dag?.spec.overlap ?? "allow",
    maxConsecutiveFailedRuns: dag?.spec.maxConsecutiveFailedRuns ?? null,
    timeout: durationOrNull(dag?.spec.timeoutMs),
    deadline: durationOrNull(dag?.spec.deadlineMs),
    webhook: dag?.webhook ? describeWebhook(dag.webhook, `${basePath}/hooks/${dagId}`) : null,
    hasAround: dag?.around !== undefined,
    callbacks: dag?.spec.callbacks ?? [],
    activeRuns,
  };
}
