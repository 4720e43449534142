import cronstrue from "cronstrue";
import { z } from "zod";
import { formatDuration } from "../../engine/kernel/time/duration.ts";
import type { DagStatus } from "../../contract/history.ts";
import type { CircuitSpec } from "../../contract/spec.ts";
import type { DagDefinition, TaskDefinition } from "../../define/definition.ts";
import type { RecentRun } from "../../history/queries/runs.ts";
import type { Dag, DagSummary, DagTask } from "../../contract/views/definition.ts";

const durationOrNull = (ms: number | null | undefined): string | null => (ms == null ? null : formatDuration(ms));
const timeOrNull = (ms: number | undefined): string | null => (ms === undefined ? null : new Date(ms).toISOString());

/** What a sender writes, so a field with a default is optional. */
const jsonSchemaOf = (schema: z.ZodType | undefined): Record<string, unknown> | null =>
  schema ? z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }) : null;

function describeSchedule({ schedule, spec: { assets } }: DagDefinition): DagSummary["schedule"] {
  if (assets) {
    const names = assets.names.join(assets.mode === "all" ? " and " : " or ");
    return { type: "assets", expression: names, description: `After updates of ${names}` };
  }
  if (schedule?.type === "interval") {
    return { type: "interval", expression: schedule.every, description: `Every ${schedule.every}` };
  }
  if (schedule?.type !== "cron") return null;
  const description = cronstrue.toString(schedule.cron, {
    use24HourTimeFormat: true,
    throwExceptionOnParseError: false,
  });
  return { type: "cron", expression: schedule.cron, description };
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

function describeTask({ spec, decide, eventSchema, worstCaseWaitMs }: TaskDefinition, taskIds: string[]): DagTask {
  return {
    taskId: spec.id,
    kind: spec.kind,
    upstream: spec.upstream.flatMap((position) => taskIds[position] ?? []),
    triggerRule: spec.triggerRule,
    each: taskIds[spec.each ?? -1] ?? null,
    retries: spec.retries,
    retryDelay: formatDuration(spec.retry.delayMs),
    backoff: spec.retry.exponential ? "exponential" : "fixed",
    hasRetryPolicy: decide !== undefined,
    hasWhen: spec.hasWhen,
    hasItemKey: spec.itemKey !== undefined,
    timeout: formatDuration(spec.timeoutMs),
    deadline: durationOrNull(spec.deadlineMs),
    wait: durationOrNull(spec.waitMs),
    interval: durationOrNull(spec.poke?.delayMs),
    worstCaseWait: durationOrNull(worstCaseWaitMs),
    circuitBreaker: spec.circuit ? describeCircuitSettings(spec.circuit) : null,
    concurrency: spec.concurrency ?? null,
    pool: spec.pool ?? null,
    priority: spec.priority,
    queue: spec.queue ?? null,
    dependsOnPast: spec.dependsOnPast,
    updates: spec.updates,
    eventSchema: jsonSchemaOf(eventSchema),
  };
}

export function describeDag(facts: DagFacts, activeRuns: number, basePath: string): Dag {
  const { dagId, dag } = facts;
  const tasks = [...(dag?.tasks.values() ?? [])];
  const taskIds = tasks.map((task) => task.spec.id);
  return {
    ...summarizeDag(facts),
    tasks: tasks.map((task) => describeTask(task, taskIds)),
    paramsSchema: jsonSchemaOf(dag?.params),
    startDate: timeOrNull(dag?.startDateMs),
    endDate: timeOrNull(dag?.endDateMs),
    catchup: dag?.spec.catchup ?? false,
    maxActiveRuns: dag?.spec.maxActiveRuns ?? null,
    overlap: dag?.spec.overlap ?? "allow",
    maxConsecutiveFailedRuns: dag?.spec.maxConsecutiveFailedRuns ?? null,
    timeout: durationOrNull(dag?.spec.timeoutMs),
    deadline: durationOrNull(dag?.spec.deadlineMs),
    webhook: dag?.webhook ? { scheme: dag.webhook.scheme, path: `${basePath}/hooks/${dagId}` } : null,
    activeRuns,
  };
}
