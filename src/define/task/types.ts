// The options of the four kinds of task, and how `inputs` and `item` are inferred.
import type { z } from "zod";
import type { forCode, forEveryTask, forTimedWaits, Written } from "../../contract/plain-options.ts";
import type { Asset } from "../asset.ts";
import type { TaskCallbackContext, TaskContext } from "../definition.ts";
import type { Task, TaskOutput } from "../handles.ts";
import type { Duration } from "../options/kinds.ts";
import type { PolicyOption } from "../policy/types.ts";

export interface SettledTask<Id extends string = string, Output = unknown> extends Task<Id, Output> {
  readonly settles: Task;
}

export type Upstream = Task & Partial<Pick<SettledTask, "settles">>;

/** For `settled()`: what one item of a mapped task is, and gives. */
export type ItemsOf<Each, Output> = Each extends Task ? { item: ItemOf<Each>; output: Output } : undefined;

/** Only "all_success" promises that every upstream task has an output. */
type Inputs<After extends Task, Rule> = {
  [Each in After as Each["id"]]:
    | TaskOutput<Each>
    | (Rule extends "all_success"
        ? never
        : Each extends SettledTask
          ? Rule extends "all_done"
            ? never
            : undefined
          : undefined);
};

/** A teardown runs however its upstream tasks ended. */
type RuleOf<Rule, Setup extends Task> = [Setup] extends [never] ? Rule : "all_done";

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

interface GraphOptions<Params, After extends Task, Rule, Setup extends Task = never> extends SharedOptions<Params> {
  /** The upstream tasks. Their outputs arrive as `inputs`. */
  after?: readonly After[];
  /** Default "all_success". */
  triggerRule?: Rule;
  /** False skips the task. */
  when?: (context: Context<Params, After, Rule, undefined, Setup>) => boolean | Promise<boolean>;
  /** The assets that a success updates. */
  updates?: readonly Asset[];
}

interface ExecutionOptions<Params, Context, Policy> extends Omit<Written<typeof forCode>, "pool"> {
  /** One of the scheduler's `pools`. With a `key`, each key has its slots and rate limit to itself. `null` leaves the one in `defaults`. */
  pool?: string | { name: string; key: (context: Context) => string | number } | null;
  /** Default "30s". */
  retryDelay?: Duration;
  /** "exponential" doubles the delay each time. Default "fixed". */
  backoff?: "fixed" | "exponential";
  /** Where an exponential delay stops growing. Default "24h". */
  maxRetryDelay?: Duration;
  retryPolicy?: PolicyOption<Policy, Params>;
  /** `null` turns off the one in the DAG's `defaults`. */
  circuitBreaker?: CircuitBreakerOptions<Context> | null;
  /** For one call of `run`, and afresh after each stored step. Default "5m", and "14m" at most. */
  timeout?: Duration;
  onRetry?: Callback<Params>;
}

export interface TaskDefaults<Params = unknown, Policy = never>
  extends SharedOptions<Params>, ExecutionOptions<Params, TaskContext<Params>, Policy> {}

type Context<Params, After extends Task, Rule, Each, Setup extends Task> = TaskContext<
  Params,
  Inputs<After | Setup, RuleOf<Rule, Setup>>,
  ItemOf<Each>
>;

interface CodeOptions<Params, After extends Task, Rule, Each, Policy, Setup extends Task>
  extends
    GraphOptions<Params, After, Rule, Setup>,
    ExecutionOptions<Params, Context<Params, After, Rule, Each, Setup>, Policy> {
  /** Runs once its `after` tasks have ended, if this set-up had begun, also after a cancel or the run's timeout. */
  teardownOf?: Setup;
  /** One instance for each item of this task's output. */
  each?: Each;
  /** What counts as the same item, for its `idempotencyKey`. Default: its whole value. */
  itemKey?: (item: ItemOf<Each>) => string | number;
}

export interface TaskOptions<
  Params,
  After extends Task,
  Rule,
  Each,
  Policy,
  Result,
  Setup extends Task,
> extends CodeOptions<Params, After, Rule, Each, Policy, Setup> {
  run: (context: Context<Params, After, Rule, Each, Setup>) => Result;
}

export interface SensorOptions<Params, After extends Task, Rule, Each, Policy, Result, Setup extends Task>
  extends CodeOptions<Params, After, Rule, Each, Policy, Setup>, Written<typeof forTimedWaits> {
  /** `false` or `undefined` means "not yet". Any other value is the output. */
  poke: (context: Context<Params, After, Rule, Each, Setup>) => Result;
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
