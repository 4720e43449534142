// Fills in a task's options: its own first, then the DAG's `defaults`, then Bide's.
import type { Backoff, CircuitSpec, TaskKind, TaskShape, TaskSpec } from "../../contract/spec.ts";
import type { TaskDefinition } from "../definition.ts";
import { compilePolicy, decideInTime } from "../policy/compile.ts";
import { type CircuitOptions, type Defaults, type GivenOptions, shared } from "./options.ts";
import { plainSpecOf } from "./plain-options.ts";
import { worstCaseWaitMs } from "./worst-case.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

const builtIn = {
  retryDelayMs: 30_000,
  maxRetryDelayMs: 24 * HOUR_MS,
  timeoutMs: 5 * MINUTE_MS,
  intervalMs: MINUTE_MS,
  maxIntervalMs: HOUR_MS,
  maxWaitMs: 24 * HOUR_MS,
};

/** The options that are set: one given as `undefined` is left out. */
export const setOptions = <Options extends object>(options: Options): Partial<Options> =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Partial<Options>;

export const backoffOf = (
  delayMs: number,
  kind: GivenOptions["backoff"],
  capMs: number | undefined,
  usualCapMs: number,
): Backoff => ({
  delayMs,
  exponential: kind === "exponential",
  maxDelayMs: capMs ?? Math.max(delayMs, usualCapMs),
});

const circuitOf = (circuit: CircuitOptions): CircuitSpec => ({
  maxFailures: circuit.maxFailures,
  windowMs: circuit.window,
  resetDelayMs: circuit.resetDelay,
  whenOpen: circuit.whenOpen ?? "skip",
  maxWaitMs: circuit.maxWait ?? builtIn.maxWaitMs,
  countRetries: circuit.countRetries ?? false,
  sharedKey: typeof circuit.key === "string" ? circuit.key.toWellFormed() : undefined,
  split: typeof circuit.key === "function",
});

/** A sleep or an event calls no code, so the defaults for calling code pass it by. */
function inherited(kind: TaskKind, defaults: Defaults): Defaults {
  if (kind === "task" || kind === "sensor") return defaults;
  return Object.fromEntries(Object.entries(defaults).filter(([name]) => name in shared));
}

export function resolveTask(where: string, shape: TaskShape, own: GivenOptions, dagDefaults: Defaults): TaskDefinition {
  const defaults = inherited(shape.kind, dagDefaults);
  const given: GivenOptions = { ...defaults, ...setOptions(own) };
  const isSensor = shape.kind === "sensor";
  // A sensor's own `timeout` and `backoff` are about its wait. Those in `defaults` stay about its calls.
  const call = isSensor ? { ...defaults, timeout: own.pokeTimeout ?? defaults.timeout } : given;
  const policy = given.retryPolicy === undefined ? undefined : compilePolicy(where, given.retryPolicy, ["retryPolicy"]);
  const callbacks = setOptions({ onRetry: given.onRetry, onFailure: given.onFailure, onSuccess: given.onSuccess });
  const pool = typeof given.pool === "string" ? { name: given.pool, key: undefined } : given.pool;
  const circuitKey = given.circuitBreaker?.key;

  const spec: TaskSpec = {
    ...shape,
    ...plainSpecOf({ ...given, pool: pool?.name }),
    hasPoolKey: pool?.key !== undefined,
    // An earlier run must not keep this one from cleaning up.
    ...(shape.teardownOf !== undefined && { dependsOnPast: false }),
    retry: backoffOf(
      given.retryDelay ?? builtIn.retryDelayMs,
      call.backoff,
      given.maxRetryDelay,
      builtIn.maxRetryDelayMs,
    ),
    timeoutMs: (shape.kind === "event" ? undefined : call.timeout) ?? builtIn.timeoutMs,
    waitMs: shape.kind === "task" ? undefined : (own.duration ?? own.timeout),
    poke: isSensor
      ? backoffOf(own.interval ?? builtIn.intervalMs, own.backoff, own.maxInterval, builtIn.maxIntervalMs)
      : undefined,
    hasWhen: given.when !== undefined,
    circuit: given.circuitBreaker ? circuitOf(given.circuitBreaker) : undefined,
    updates: [...new Set(given.updates)],
    callbacks: Object.keys(callbacks) as TaskSpec["callbacks"],
  };
  return {
    spec,
    run: given.run ?? given.poke,
    when: given.when,
    decide: policy && decideInTime(policy),
    poolKey: pool?.key,
    circuitKey: typeof circuitKey === "function" ? circuitKey : undefined,
    eventSchema: given.schema,
    callbacks,
    worstCaseWaitMs: worstCaseWaitMs(spec, policy ? policy.decisions : []),
  };
}
