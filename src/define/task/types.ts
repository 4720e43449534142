// The options of the four kinds of task, and how `inputs` and `item` are inferred.
import type { z } from "zod";
import type { forCode, forEveryTask, forTimedWaits, Written } from "../../contract/plain-options.ts";
import type { Asset } from "../asset.ts";
import type { TaskCallbackContext, TaskContext } from "../definition.ts";
import type { Duration } from "../options/kinds.ts";
import type { PolicyOption } from "../policy/types.ts";

type Unstorable = ((...parameters: never[]) => unknown) | symbol;

/** A list has no gaps in JSON. */
type OrNull<Value> = undefined extends Value ? Exclude<Value, undefined> | null : Value;

/** What is left of a value after a round trip through JSON. */
export type Stored<Value> = unknown extends Value
  ? Value
  : Value extends string | number | boolean | null
    ? Value
    : Value extends void | Unstorable
      ? undefined
      : Value extends { toJSON(): infer Json }
        ? Json
        : Value extends bigint | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
          ? never
          : Value extends readonly unknown[]
            ? number extends Value["length"]
              ? OrNull<Stored<Value[number]>>[]
              : { -readonly [Position in keyof Value]: OrNull<Stored<Value[Position]>> }
            : { [Key in keyof Value as [Value[Key]] extends [Unstorable] ? never : Key]: Stored<Value[Key]> };

declare const output: unique symbol;

/** A defined task, for the `after` and `each` of later ones. */
export interface Task<Id extends string = string, Output = unknown> {
  readonly id: Id;
  readonly dagId: string;
  /** Only a type. */
  readonly [output]?: [Output];
}

type OutputOf<Upstream> = Upstream extends Task<string, infer Output> ? Output : never;

/** Only "all_success" promises that every upstream task has an output. */
type Inputs<After extends Task, Rule> = {
  [Upstream in After as Upstream["id"]]: OutputOf<Upstream> | (Rule extends "all_success" ? never : undefined);
};

export type ListTask = Task<string, readonly unknown[]>;

type ItemOf<Each> = Each extends Task<string, readonly (infer Item)[]> ? Item : undefined;

/** An item that is skipped leaves `null` in its place. */
export type MappedOutput<Each, Output> = Each extends Task ? (Exclude<Output, undefined> | null)[] : Output;

export interface CircuitBreakerOptions<Context = TaskContext> {
  /** Failures within `window`, or else in a row, that open the circuit. */
  maxFailures: number;
  window?: Duration;
  /** When one instance is let through as a probe. Default: open until it is reset. */
  resetDelay?: Duration;
  /** What becomes of an instance while it is open. Default "skip". */
  whenOpen?: "skip" | "wait" | "fail";
  /** How long an instance waits for the circuit before it fails. Default "24h". */
  maxWait?: Duration;
  /** Counts each failed try, not only the last. */
  countRetries?: boolean;
  /** A string shares one circuit between tasks and DAGs. A function splits this task's circuit, say by tenant. */
  key?: string | ((context: Context) => string | number);
}

type Callback<Params> = (context: TaskCallbackContext<Params>) => unknown;

interface SharedOptions<Params> extends Written<typeof forEveryTask> {
  onSuccess?: Callback<Params>;
  onFailure?: Callback<Params>;
}

interface GraphOptions<Params, After extends Task, Rule> extends SharedOptions<Params> {
  /** The upstream tasks. Their outputs arrive as `inputs`. */
  after?: readonly After[];
  /** Default "all_success". */
  triggerRule?: Rule;
  /** False skips the task. */
  when?: (context: TaskContext<Params, Inputs<After, Rule>, undefined>) => boolean | Promise<boolean>;
  /** The assets that a success updates. */
  updates?: readonly Asset[];
}

interface ExecutionOptions<Params, Context, Policy> extends Written<typeof forCode> {
  /** Default "30s". */
  retryDelay?: Duration;
  /** "exponential" doubles the delay each time. Default "fixed". */
  backoff?: "fixed" | "exponential";
  /** Where an exponential delay stops growing. Default "24h". */
  maxRetryDelay?: Duration;
  retryPolicy?: PolicyOption<Policy, Params>;
  /** `null` turns off the one in the DAG's `defaults`. */
  circuitBreaker?: CircuitBreakerOptions<Context> | null;
  /** For one call of `run`. Default "5m", and "14m" at most. */
  timeout?: Duration;
  onRetry?: Callback<Params>;
}

export interface TaskDefaults<Params = unknown, Policy = never>
  extends SharedOptions<Params>, ExecutionOptions<Params, TaskContext<Params>, Policy> {}

type Context<Params, After extends Task, Rule, Each> = TaskContext<Params, Inputs<After, Rule>, ItemOf<Each>>;

interface CodeOptions<Params, After extends Task, Rule, Each, Policy>
  extends GraphOptions<Params, After, Rule>, ExecutionOptions<Params, Context<Params, After, Rule, Each>, Policy> {
  /** One instance for each item of this task's output. */
  each?: Each;
  /** What counts as the same item, for its `idempotencyKey`. Default: its whole value. */
  itemKey?: (item: ItemOf<Each>) => string | number;
}

export interface TaskOptions<Params, After extends Task, Rule, Each, Policy, Result> extends CodeOptions<
  Params,
  After,
  Rule,
  Each,
  Policy
> {
  run: (context: Context<Params, After, Rule, Each>) => Result;
}

export interface SensorOptions<Params, After extends Task, Rule, Each, Policy, Result>
  extends CodeOptions<Params, After, Rule, Each, Policy>, Written<typeof forTimedWaits> {
  /** `false` or `undefined` means "not yet". Any other value is the output. */
  poke: (context: Context<Params, After, Rule, Each>) => Result;
  /** The whole wait, from the first poke and over all retries. */
  timeout: Duration;
  /** Between pokes. Default "1m". */
  interval?: Duration;
  /** "exponential" doubles the interval after each poke. Default "fixed". */
  backoff?: "fixed" | "exponential";
  /** Where an exponential interval stops growing. Default "1h". */
  maxInterval?: Duration;
  /** For one call of `poke`. Default "5m". */
  pokeTimeout?: Duration;
}

export interface SleepOptions<Params, After extends Task, Rule> extends GraphOptions<Params, After, Rule> {
  duration: Duration;
}

export interface EventOptions<Params, After extends Task, Rule, Schema extends z.ZodType>
  extends GraphOptions<Params, After, Rule>, Written<typeof forTimedWaits> {
  /** An event that does not fit is refused. Default: any JSON. */
  schema?: Schema;
  timeout: Duration;
}
