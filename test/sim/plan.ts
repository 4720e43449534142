// Draws the DAGs of one seed as plain data, which the checks read and a replay prints. Times are in seconds.
import { triggerRules, type TaskKind, type TriggerRule } from "../../src/contract/spec.ts";
import type { Random } from "./random.ts";

export const START_MS = Date.UTC(2027, 0, 1);
/** Runs start, and faults strike, for this long. */
export const STORM_MS = 150_000;
export const POOL = "api";
export const ROUTED_QUEUE = "HEAVY_QUEUE";
export const ASSET = "table";

export interface CircuitPlan {
  maxFailures: number;
  window?: number;
  resetDelay?: number;
  whenOpen: "skip" | "wait" | "fail";
  maxWait?: number;
  countRetries: boolean;
  key?: "shared" | "split";
}

export interface TaskPlan {
  id: string;
  kind: TaskKind;
  after: string[];
  triggerRule: TriggerRule;
  each?: string;
  /** Its output is a list, for `each`. */
  lists?: boolean;
  when: boolean;
  /** How often its code throws. */
  failRate: number;
  /** Its code always kills its invocation, as running out of memory would. */
  crashes: boolean;
  retries: number;
  retryDelay: number;
  exponential: boolean;
  timeout: number;
  /** A sensor's or an event's timeout, or a sleep's duration. */
  wait: number;
  softFail: boolean;
  deadline?: number;
  reschedule?: { delay: number; max?: number; timeout?: number; holdPool: boolean };
  circuit?: CircuitPlan;
  concurrency?: number;
  pooled: boolean;
  /** It uses the pool under its run's tenant. */
  poolKeyed?: boolean;
  priority: number;
  routed: boolean;
  dependsOnPast: boolean;
  updatesAsset: boolean;
  callbacks: boolean;
}

/** The options that a deploy may add, take away or change. */
export interface Tenancy {
  hasKey?: boolean;
  maxActiveRunsPerKey?: number;
  debounce?: number;
  hasPriority?: boolean;
}

export interface DagPlan extends Tenancy {
  /** How many runs are triggered in a crowd, besides the usual ones. */
  crowd?: number;
  id: string;
  tasks: TaskPlan[];
  /** Seconds between ticks. 60 is written as a cron. */
  every?: number;
  readsAsset: boolean;
  catchup: boolean;
  maxActiveRuns?: number;
  overlap: "allow" | "queue" | "skip" | "cancel";
  maxConsecutiveFailedRuns?: number;
  timeout?: number;
  deadline?: number;
  callbacks: boolean;
}

export interface Plan {
  hasTenants?: boolean;
  dags: DagPlan[];
  pool: { slots: number; rateLimit?: { limit: number; per: number } };
  maxRunners: number;
  leaseTimeout: number;
  /** So short that runs are pruned while the storm lasts. */
  retention?: number;
  alerts: boolean;
}

/** A schedule runs from the start of the storm to its end, both included. */
export const ticksOf = ({ every }: DagPlan): number[] =>
  every
    ? Array.from({ length: Math.floor(STORM_MS / 1000 / every) + 1 }, (_, tick) => START_MS + tick * every * 1000)
    : [];

function drawCircuit(random: Random, key?: CircuitPlan["key"]): CircuitPlan {
  const whenOpen = random.pick(["skip", "wait", "wait", "fail"] as const);
  return {
    maxFailures: random.int(1, 3),
    window: random.maybe(0.5, () => random.int(20, 200)),
    resetDelay: random.maybe(0.85, () => random.int(3, 40)),
    whenOpen,
    maxWait: whenOpen === "wait" ? random.int(20, 120) : undefined,
    countRetries: random.chance(0.4),
    key,
  };
}

function drawReschedule(random: Random, pooled: boolean): TaskPlan["reschedule"] {
  const bounds = random.pick(["max", "timeout", "both"]);
  return {
    delay: random.int(1, 12),
    max: bounds === "timeout" ? undefined : random.int(1, 3),
    timeout: bounds === "max" ? undefined : random.int(3, 25),
    holdPool: pooled && random.chance(0.3),
  };
}

function drawTask(random: Random, earlier: TaskPlan[], shared: CircuitPlan, first: boolean): TaskPlan {
  const kind = random.chance(0.75) ? "task" : random.pick(["sensor", "sleep", "event"] as const);
  const hasCode = kind === "task" || kind === "sensor";
  const after = earlier.filter(() => random.chance(0.45)).map((task) => task.id);
  const source = earlier.find((task) => task.lists);
  const each = kind === "task" && source && random.chance(0.6) ? source.id : undefined;
  const pooled = hasCode && random.chance(0.25);
  const circuits = [() => shared, () => drawCircuit(random), () => drawCircuit(random, "split")];
  return {
    id: `t${earlier.length}`,
    kind,
    after,
    triggerRule: after.length > 0 && random.chance(0.4) ? random.pick(triggerRules) : "all_success",
    each,
    lists: kind === "task" && !each && random.chance(0.25),
    when: random.chance(0.12),
    failRate: random.pick([0, 0.1, 0.4, 0.8]),
    crashes: random.chance(0.01),
    retries: hasCode ? random.int(0, 2) : 0,
    retryDelay: random.int(1, 10),
    exponential: random.chance(0.3),
    timeout: random.int(3, 8),
    wait: random.int(5, 40),
    softFail: random.chance(0.5),
    deadline: hasCode ? random.maybe(0.1, () => random.int(10, 90)) : undefined,
    reschedule: hasCode ? random.maybe(0.4, () => drawReschedule(random, pooled)) : undefined,
    circuit: hasCode ? random.maybe(0.35, random.pick(circuits)) : undefined,
    concurrency: hasCode ? random.maybe(0.2, () => random.int(1, 2)) : undefined,
    pooled,
    priority: random.int(0, 2),
    routed: hasCode && random.chance(0.08),
    dependsOnPast: random.chance(0.04),
    updatesAsset: first && kind === "task" && !each && random.chance(0.3),
    callbacks: hasCode && random.chance(0.15),
  };
}

function drawDag(random: Random, index: number, shared: CircuitPlan, hasAsset: boolean): DagPlan {
  const tasks: TaskPlan[] = [];
  random.times(1, 5, () => tasks.push(drawTask(random, tasks, shared, index === 0)));
  const readsAsset = hasAsset && random.chance(0.6);
  const every = readsAsset ? undefined : random.maybe(0.35, () => random.pick([45, 60, 70]));
  const overlap = random.chance(0.75) ? "allow" : random.pick(["queue", "skip", "cancel"] as const);
  return {
    id: `d${index}`,
    tasks,
    every,
    readsAsset,
    catchup: every !== undefined && (overlap === "allow" || overlap === "queue") && random.chance(0.5),
    maxActiveRuns: overlap === "allow" ? random.maybe(0.3, () => random.int(1, 3)) : undefined,
    overlap,
    maxConsecutiveFailedRuns: random.maybe(0.08, () => random.int(1, 3)),
    timeout: random.maybe(0.1, () => random.int(10, 120)),
    deadline: random.maybe(0.1, () => random.int(10, 60)),
    callbacks: random.chance(0.2),
  };
}

export function drawPlan(random: Random): Plan {
  const shared = drawCircuit(random, "shared");
  const first = drawDag(random, 0, shared, false);
  const hasAsset = first.tasks.some((task) => task.updatesAsset);
  return {
    dags: random.chance(0.35) ? [first, drawDag(random, 1, shared, hasAsset)] : [first],
    pool: {
      slots: random.int(1, 3),
      rateLimit: random.maybe(0.3, () => ({ limit: random.int(1, 3), per: random.int(1, 8) })),
    },
    maxRunners: random.pick([0, 2, 64]),
    leaseTimeout: random.pick([6, 30, 30]),
    retention: random.maybe(0.06, () => random.int(10, 30)),
    alerts: random.chance(0.25),
  };
}
