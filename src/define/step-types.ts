// The types of `step` and `state` in a task's context.
import type { z } from "zod";
import type { DagName, NotSettled, ParamsInputOf, Stored, Task, TaskOutput } from "./handles.ts";
import type { Duration } from "./options/kinds.ts";

type AnyDag = DagName & { readonly definition: object };

export interface StepContext {
  /** The task's key and the step's name, so it stays the same however often the step runs. */
  idempotencyKey: string;
  signal: AbortSignal;
}

export interface PollOptions {
  interval: Duration;
  /** From the first call. There is one last call when it has passed, and then the step throws a `TimeoutError`. */
  timeout: Duration;
  /** "exponential" doubles the interval after each call. Default "fixed". */
  backoff?: "fixed" | "exponential";
  /** Where an exponential interval stops growing. Default "1h". */
  maxInterval?: Duration;
}

/** Without tasks to go by, an output's type is not known. */
type Outputs<Tasks extends Task> = [Tasks] extends [never]
  ? Record<string, unknown>
  : { [Each in Tasks as Each["id"]]: TaskOutput<Each> | undefined };

export interface RunResult<Tasks extends Task = never> {
  runId: string;
  state: "success" | "degraded";
  /** By task id. A task that did not succeed has none. */
  outputs: Outputs<Tasks>;
}

interface WithOutputs<Tasks extends Task> {
  /** The tasks whose outputs are wanted, which gives them their types. Default: the leaves. */
  outputs?: readonly (Tasks & NotSettled)[];
}

type WithParams<Child> =
  undefined extends ParamsInputOf<Child>
    ? { params?: ParamsInputOf<Child> }
    : Record<never, never> extends ParamsInputOf<Child>
      ? { params?: ParamsInputOf<Child> }
      : { params: ParamsInputOf<Child> };

type CallOptions<Child, Tasks extends Task> = WithParams<Child> & WithOutputs<Tasks> & { wait?: true };

/** A name stands for its step in every pass, so it must be used once and come out the same each time. */
export interface Step {
  /** Runs `code` and stores its JSON result. A later pass gets that result, and does not run the code. */
  <Result>(name: string, code: (context: StepContext) => Result): Promise<Stored<Awaited<Result>>>;

  /** For a duration, or until a Date or an ISO time. */
  sleep(name: string, until: Duration | Date): Promise<void>;

  /** Calls `code` until it gives something other than `false` or `undefined`. */
  poll<Result>(
    name: string,
    code: (context: StepContext) => Result,
    options: PollOptions,
  ): Promise<Exclude<Stored<Awaited<Result>>, false | undefined>>;

  /** Gives the event's value, or throws a `TimeoutError`. */
  waitForEvent<Schema extends z.ZodType = z.ZodUnknown>(
    name: string,
    options: { timeout: Duration; schema?: Schema },
  ): Promise<Stored<z.output<Schema>>>;

  /** A URL that takes one POST, with no token, as the event of that `waitForEvent` step. */
  eventUrl(name: string): string;

  /** Starts one run of another DAG, and does not wait for it. */
  call<Child extends AnyDag>(
    name: string,
    dag: Child,
    options: WithParams<Child> & { wait: false },
  ): Promise<{ runId: string }>;
  /** Starts one run of another DAG, and waits for its end. Throws if it failed or was cancelled. */
  call<Child extends AnyDag, Tasks extends Task = never>(
    name: string,
    dag: Child,
    ...options: Record<never, never> extends WithParams<Child>
      ? [options?: CallOptions<Child, Tasks>]
      : [options: CallOptions<Child, Tasks>]
  ): Promise<RunResult<Tasks>>;

  /** Waits for that DAG's run of this run's logical date, or of the given one, to succeed. */
  waitForRun<Tasks extends Task = never>(
    name: string,
    dag: AnyDag,
    options: { timeout: Duration; logicalDate?: Date | string } & WithOutputs<Tasks>,
  ): Promise<RunResult<Tasks>>;
}

export interface State {
  /** Every pass of an instance gets what its first read got, or what it has set since. */
  get<Value = unknown>(key: string): Promise<Value | undefined>;
  /** Committed with the next step that is stored, or with the task's success. `undefined` deletes the key. */
  set(key: string, value: unknown): void;
}
