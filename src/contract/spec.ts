// A DAG as the rules see it: checked, with defaults filled in, and with no task's code.
import type { PlainSpec } from "./plain-options.ts";
import type { Sizes } from "./sizes.ts";
import type { RunTrigger } from "./states.ts";

export const triggerRules = [
  "all_success",
  "all_failed",
  "all_done",
  "all_done_min_one_success",
  "all_skipped",
  "one_success",
  "one_failed",
  "one_done",
  "none_failed",
  "none_failed_min_one_success",
  "none_skipped",
  "always",
] as const;
export type TriggerRule = (typeof triggerRules)[number];

export const taskKinds = ["task", "sensor", "sleep", "event"] as const;
export type TaskKind = (typeof taskKinds)[number];

export type TaskCallback = "onRetry" | "onFailure" | "onSuccess";
export type RunCallback = "onSuccess" | "onDegraded" | "onFailure";

/** The part of a task that a run keeps across deploys. */
export interface TaskShape {
  id: string;
  kind: TaskKind;
  /** Positions in the DAG's task list, all before this task. Includes `each`, and all that a teardown waits for. */
  upstream: number[];
  /** The upstream tasks whose outputs arrive as `inputs`: those in `after`. */
  inputs: number[];
  triggerRule: TriggerRule;
  each?: number;
  /** The ids of the upstream tasks that it takes however they ended. */
  settled?: string[];
  teardownOf?: string;
}

export interface Backoff {
  delayMs: number;
  exponential: boolean;
  maxDelayMs: number;
}

export interface CircuitSpec {
  maxFailures: number;
  windowMs?: number;
  resetDelayMs?: number;
  whenOpen: "skip" | "wait" | "fail";
  maxWaitMs: number;
  countRetries: boolean;
  /** Set when `key` is a string. */
  sharedKey?: string;
  /** True when `key` is a function. */
  split: boolean;
}

export interface PoolSpec {
  slots: number;
  /** At most `limit` starts in any `perMs`. */
  rateLimit?: { limit: number; perMs: number };
}

export interface TaskSpec extends TaskShape, PlainSpec {
  retry: Backoff;
  /** For one call of `run` or `poke`. */
  timeoutMs: number;
  /** A sensor's or an event's `timeout`, or a sleep's `duration`. */
  waitMs?: number;
  /** A sensor's `interval`. */
  poke?: Backoff;
  /** Stands for what the code expects of its upstream tasks, so that two versions of it can be told apart. */
  wiring?: string;
  hasWhen: boolean;
  hasPoolKey: boolean;
  circuit?: CircuitSpec;
  /** The assets that a success updates. */
  updates: string[];
  callbacks: TaskCallback[];
}

/** A schedule's ticks, in epoch milliseconds, within its `startDate` and `endDate` (both inclusive). */
export interface Timetable {
  /** Changes when the ticks do. */
  signature: string;
  startMs?: number;
  /** The first tick after `afterMs`. */
  next(afterMs: number): number | undefined;
  /** The last tick before `beforeMs`, ignoring `startDate`, so that the first run has an interval too. */
  previous(beforeMs: number): number | undefined;
  /** The number of ticks from `fromMs` to `toMs`, both inclusive, without visiting each. */
  count(fromMs: number, toMs: number): number;
}

export interface StoredParams {
  /** What was sent, with the schema's defaults filled in. */
  json: string;
  /** Defaults that the schema would not take back as input, such as a Date. They are laid over what it gives. */
  pinned?: string;
}

export interface RunTraits {
  key?: string;
  priority?: number;
  labels?: Record<string, string>;
}

export interface DagSpec {
  id: string;
  /** In the order of definition, so upstream tasks come first. */
  tasks: TaskSpec[];
  timetable?: Timetable;
  /** Set when the DAG is scheduled on assets. */
  assets?: { mode: "all" | "any"; names: string[] };
  /** Set when the params' schema has defaults. It may throw. */
  fillParams?: (params: StoredParams) => StoredParams;
  /** Set when the DAG has a `key`, a `priority` or `labels`. It may throw. */
  traitsOf?: (
    params: StoredParams,
    run: RunTraits & { runId: string; logicalDate: number; trigger: RunTrigger },
  ) => RunTraits;
  /** `overlap` then holds for each key. */
  hasKey: boolean;
  maxActiveRunsPerKey?: number;
  debounceMs?: number;
  catchup: boolean;
  maxActiveRuns?: number;
  overlap: "allow" | "queue" | "skip" | "cancel";
  maxConsecutiveFailedRuns?: number;
  timeoutMs?: number;
  deadlineMs?: number;
  callbacks: RunCallback[];
}

export interface Settings {
  maxRunners: number;
  leaseMs: number;
  retentionMs: number;
  /** A digest of each channel's code. Each gets its own copy of an alert, so one that is down repeats nothing on others. */
  alertChannels: string[];
  /** For each asset, the DAGs that are scheduled on it. */
  assetReaders: ReadonlyMap<string, string[]>;
  /** Set only by the test kit and the simulator. */
  sizes?: Partial<Sizes>;
  invariants?: "memory" | "all";
}

export const hasEventTask = ({ tasks }: DagSpec): boolean => tasks.some((task) => task.kind === "event");

/** How many runs of one key may be running. A webhook's key alone means one. */
export function keyCap(spec: DagSpec | undefined): number {
  if (!spec?.hasKey) return spec?.maxActiveRunsPerKey ?? 1;
  return spec.overlap === "allow" ? (spec.maxActiveRunsPerKey ?? Number.MAX_SAFE_INTEGER) : 1;
}
