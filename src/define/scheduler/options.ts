import { z } from "zod";
import { limits } from "../../contract/limits.ts";
import type { PoolSpec } from "../../contract/spec.ts";
import { checkAssetCycles, checkPools, checkSharedCircuits, findAssetReaders } from "./across-dags.ts";
import { type FromEnv, markOf } from "./alert-channels.ts";
import { jurisdictions, locationHints, type Place } from "./place.ts";
import type { DagHandle } from "../dag/types.ts";
import type { AlertChannel, Around, DagDefinition, Definitions } from "../definition.ts";
import { DefinitionError } from "../errors.ts";
import {
  type Duration,
  callable,
  duration,
  kind,
  listOf,
  name,
  oneOf,
  optionsOf,
  positiveDuration,
  readOptions,
  text,
  wholeNumber,
} from "../options/kinds.ts";
import { dagPlace } from "../task/adder.ts";

export interface PoolOptions {
  /** The most tasks that run in the pool at once. */
  slots: number;
  /** At most `limit` starts in any `per`. */
  rateLimit?: { limit: number; per: Duration };
}

export interface SchedulerOptions<Dags extends readonly DagHandle[] = readonly DagHandle[]> extends Place {
  dags: Dags;
  pools?: Record<string, PoolOptions>;
  /** `slackAlerts()`, `webhookAlerts()` or a function. Each gets every alert. */
  alerts?: readonly AlertChannel[];
  /** Wraps every call of a task's code, on the queue and on runners alike. */
  around?: Around;
  /** How long a finished run is kept. Default "30d". */
  retention?: Duration;
  /** The most runners that one DAG starts when its queue is slow. Default 64; 0 turns them off. */
  maxRunners?: number;
  /** How long a silent consumer keeps its tasks before they are delivered again. Default "30s". */
  leaseTimeout?: Duration;
  /** Fetched every minute while the scheduler is well, for an outside monitor. */
  heartbeatUrl?: string | FromEnv;
  /** The variables whose values may appear in logs, errors and alerts. */
  unmasked?: readonly string[];
  /** Where the API and the dashboard are mounted, such as "/bide". Default: the root. */
  basePath?: string;
}

/** It learns `pools` and `leaseTimeout` from the scheduler, so they can be left out. */
export type TaskWorkerOptions = Pick<
  SchedulerOptions,
  "dags" | "around" | "alerts" | "unmasked" | "pools" | "leaseTimeout"
>;

const poolOptions = optionsOf({
  slots: wholeNumber(1, limits.poolSlots),
  rateLimit: optionsOf({ limit: wholeNumber(1), per: positiveDuration })
    .transform(({ limit, per }) => ({ limit, perMs: per }))
    .optional(),
});

export const dagOption = kind<DagHandle>(
  "a DAG, as dag() returns it",
  (value) => typeof value === "object" && value !== null && "definition" in value,
);

const schedulerOptions = optionsOf({
  dags: listOf(dagOption),
  pools: z.record(z.string(), poolOptions, { error: "must be an object such as { api: { slots: 4 } }." }).default({}),
  alerts: listOf(callable<AlertChannel>()).default([]),
  around: callable<Around>().optional(),
  retention: positiveDuration.prefault("30d"),
  maxRunners: wholeNumber(0).default(64),
  leaseTimeout: duration.refine((ms) => ms >= 1000, "must be 1s or longer.").prefault("30s"),
  heartbeatUrl: kind<string | FromEnv>(
    "an http or https URL, or a function that reads one from env",
    (value) =>
      typeof value === "function" || (typeof value === "string" && /^https?:$/.test(URL.parse(value)?.protocol ?? "")),
  ).optional(),
  unmasked: listOf(text).default([]),
  basePath: kind<string>(
    'a path such as "/bide"',
    (value) => typeof value === "string" && /^(\/[\w~-][\w.~-]*)*\/?$/.test(value),
  ).default(""),
  locationHint: oneOf(locationHints).optional(),
  jurisdiction: oneOf(jurisdictions).optional(),
});

function indexDags(handles: DagHandle[]): Map<string, DagDefinition> {
  const dags = new Map<string, DagDefinition>();
  for (const { id, definition } of handles) {
    if (dags.has(id))
      throw new DefinitionError(dagPlace(id), "this id is in dags twice. Give each DAG its own, and list it once.");
    if (definition.tasks.size === 0) throw new DefinitionError(dagPlace(id), "it has no tasks. Add one with .task().");
    dags.set(id, definition);
  }
  return dags;
}

function resolve(where: string, options: SchedulerOptions): Definitions {
  const given = readOptions(where, schedulerOptions, options);
  const dags = indexDags(given.dags);
  const pools = new Map<string, PoolSpec>(Object.entries(given.pools));
  for (const pool of pools.keys()) readOptions(where, name, pool, ["pools", pool]);

  const specs = given.dags.map(({ definition }) => definition.spec);
  const assetReaders = findAssetReaders(specs);
  checkSharedCircuits(specs);
  checkAssetCycles(specs, assetReaders);
  // A task added later would escape these checks.
  for (const { tasks } of specs) Object.freeze(tasks);

  const { alerts, around, heartbeatUrl, maxRunners, unmasked } = given;
  return {
    dags,
    pools,
    settings: {
      maxRunners,
      leaseMs: given.leaseTimeout,
      retentionMs: given.retention,
      alertChannels: alerts.map(markOf),
      assetReaders,
    },
    alerts,
    around,
    heartbeatUrl: typeof heartbeatUrl === "string" ? () => heartbeatUrl : heartbeatUrl,
    unmasked,
    basePath: given.basePath.replace(/\/$/, ""),
    place: { locationHint: given.locationHint, jurisdiction: given.jurisdiction },
  };
}

export function resolveDefinitions(options: SchedulerOptions): Definitions {
  const definitions = resolve("createScheduler()", options);
  checkPools(
    [...definitions.dags.values()].map(({ spec }) => spec),
    definitions.pools,
  );
  return definitions;
}

export const resolveTaskWorker = (options: TaskWorkerOptions): Definitions => ({
  ...resolve("createTaskWorker()", options),
  isTaskWorker: true,
});
