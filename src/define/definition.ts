// What `dag()` and `createScheduler()` resolve users' options into: the specs, with the user code beside them.
import type { z } from "zod";
import type { Alert } from "../contract/alert.ts";
import type { Decision } from "../contract/decision.ts";
import type { AssetUpdate } from "../contract/protocol.ts";
import type { DagSpec, PoolSpec, RunCallback, Settings, TaskCallback, TaskSpec } from "../contract/spec.ts";
import type { LogLevel } from "../contract/states.ts";
import type { ErrorView } from "../contract/views/common.ts";
import type { RunSummary } from "../contract/views/run.ts";
import type { Place } from "./scheduler/place.ts";
import type { State, Step } from "./step-types.ts";
import type { WebhookDefinition } from "./webhooks/types.ts";

/** `log("text")` logs at the level "info". */
export type Log = ((...values: unknown[]) => void) & Record<LogLevel, (...values: unknown[]) => void>;

export interface TaskContext<Params = unknown, Inputs = unknown, Item = unknown> {
  params: Params;
  inputs: Inputs;
  item: Item;
  /** The item's position, or -1 in a task without `each`. */
  index: number;
  env: Cloudflare.Env;
  log: Log;
  signal: AbortSignal;
  dagId: string;
  runId: string;
  taskId: string;
  tryNumber: number;
  rescheduleCount: number;
  logicalDate: Date;
  dataInterval: { start: Date; end: Date };
  /** One for each task, or for each item by its value, whatever is retried, redelivered or cleared without `fresh`. */
  idempotencyKey: string;
  /** The updates that started a run which is scheduled on assets. */
  assets: AssetUpdate[];
  /** A URL that takes one POST, with no token, as the event of that `waitForEvent` task in this run. */
  eventUrl: (taskId: string) => string;
  /** Runs code once and keeps its result, waits, or calls another DAG. Only in `run` and `poke`. */
  step: Step;
  /** JSON that belongs to the DAG and outlives its runs. Only in `run` and `poke`. */
  state: State;
}

/**
 * It must call `next`, which runs the task's code and settles as that does. `next` gives `undefined` when the task
 * leaves to wait. What the task returned or threw counts, unless this throws an error of its own.
 */
export type Around<Params = unknown> = (context: TaskContext<Params>, next: () => Promise<unknown>) => unknown;

type OnlyInCode = "inputs" | "item" | "step" | "state";

export interface PolicyContext<Params = unknown> extends Omit<TaskContext<Params>, OnlyInCode> {
  error: unknown;
  /** The time of the failure on the scheduler's clock, which is virtual in the test kit. */
  now: Date;
  /** Hides the Worker's secrets in a text. */
  mask: (text: string) => string;
}

export interface TaskCallbackContext<Params = unknown, Output = unknown> extends Omit<TaskContext<Params>, OnlyInCode> {
  error: ErrorView | undefined;
  reason: string | undefined;
  output: Output | undefined;
}

export interface RunCallbackContext<Params = unknown> {
  dagId: string;
  runId: string;
  run: RunSummary;
  params: Params;
  env: Cloudflare.Env;
  signal: AbortSignal;
}

/** Runs `fire` after a delay on the scheduler's clock, and returns a function that cancels it. */
export type SetTimer = (delayMs: number, fire: () => void) => () => void;

export interface TaskDefinition {
  spec: TaskSpec;
  /** `run`, or a sensor's `poke`. */
  run?: (context: TaskContext) => unknown;
  when?: (context: TaskContext) => unknown;
  /** The whole `retryPolicy`. It never rejects: a policy that throws or answers nonsense is logged to `context.log`. */
  decide?: (context: PolicyContext, setTimer: SetTimer) => Promise<Decision>;
  poolKey?: (context: TaskContext) => unknown;
  circuitKey?: (context: TaskContext) => unknown;
  eventSchema?: z.ZodType;
  callbacks: Partial<Record<TaskCallback, (context: TaskCallbackContext) => unknown>>;
  /** Over all tries, reschedules, pokes and a circuit's `maxWait`. Null when only a policy function knows. */
  worstCaseWaitMs: number | null;
}

export interface DagDefinition {
  spec: DagSpec;
  tasks: Map<string, TaskDefinition>;
  params?: z.ZodType;
  around?: Around;
  /** As the user wrote them. */
  traits: { priority?: unknown; labels?: unknown };
  webhook?: WebhookDefinition;
  /** As the user wrote it. */
  schedule?: { type: "cron"; crons: string[] } | { type: "interval"; every: string } | { type: "assets" };
  timezone: string;
  startDateMs?: number;
  endDateMs?: number;
  /** Local dates with no tick, sorted and written as "2027-01-31". */
  except?: string[];
  description?: string;
  tags: string[];
  callbacks: Partial<Record<RunCallback, (context: RunCallbackContext) => unknown>>;
}

/** Rejects to have the alert sent again later. */
export type AlertChannel = (alert: Alert, context: { env: Cloudflare.Env; signal: AbortSignal }) => unknown;

export interface Definitions {
  dags: Map<string, DagDefinition>;
  pools: Map<string, PoolSpec>;
  settings: Settings;
  alerts: AlertChannel[];
  around?: Around;
  /** Fetched by the minute trigger while the scheduler is well. */
  heartbeatUrl?: (env: Cloudflare.Env) => string | undefined;
  /** Variables whose values are not masked. */
  unmasked: string[];
  /** Where the API and the dashboard are mounted: "" or "/some/path". */
  basePath: string;
  place: Place;
  /** Set in a task Worker, which is bundled apart from the scheduler: the text of their functions may differ. */
  isTaskWorker?: true;
}
