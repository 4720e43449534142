import type { z } from "zod";
import type { TriggerRule } from "../../contract/spec.ts";
import type { Around, DagDefinition, RunCallbackContext } from "../definition.ts";
import type { DagName, Stored, Task } from "../handles.ts";
import type { Duration } from "../options/kinds.ts";
import type { LoosePolicy } from "../policy/types.ts";
import type {
  EventOptions,
  ItemsOf,
  ListTask,
  MappedOutput,
  SensorOptions,
  SleepOptions,
  TaskDefaults,
  TaskOptions,
} from "../task/types.ts";
import type { WebhookOptions } from "../webhooks/webhook.ts";
import type { Schedule } from "./schedule.ts";
import type { TraitsContext } from "./traits.ts";

type Labels = Readonly<Record<string, string | number | boolean | null | undefined>>;

type RunCallback<Params> = (context: RunCallbackContext<Params>) => unknown;

export interface DagOptions<Schema extends z.ZodType = z.ZodType, Policy = never> {
  schedule?: Schedule;
  /** An IANA name. Default "UTC". */
  timezone?: string;
  /** No tick before this. Without an offset it is local to `timezone`. */
  startDate?: string | Date;
  /** No tick after this. A bare date includes its whole day. */
  endDate?: string | Date;
  /** No tick on these dates, such as "2027-12-25", local to `timezone`. The next run's interval covers them. */
  except?: readonly string[];
  /** Runs every missed tick, not only the latest. */
  catchup?: boolean;
  params?: Schema;
  webhook?: WebhookOptions<z.output<Schema>, z.input<Schema>>;
  maxActiveRuns?: number;
  /** Groups runs, say by tenant. Keys take turns wherever they compete, and `overlap` holds for each key. */
  key?: (context: TraitsContext<z.output<Schema>>) => string | number | null | undefined;
  maxActiveRunsPerKey?: number;
  /** A run waits until its key has had no new trigger for this long, and ten times this at most. The latest one runs. */
  debounce?: Duration;
  /** Higher runs go first, and their tasks too. Default 0. */
  priority?: number | ((context: TraitsContext<z.output<Schema>>) => number);
  /** Text to find a run by. */
  labels?: Labels | ((context: TraitsContext<z.output<Schema>>) => Labels);
  /** What a new run does while another is active. Default "allow". */
  overlap?: "allow" | "queue" | "skip" | "cancel";
  /** Pauses the DAG after this many failed runs in a row. */
  maxConsecutiveFailedRuns?: number;
  /** Fails a run that takes longer, and cancels its tasks. */
  timeout?: Duration;
  /** Raises an alert for a run that takes longer, and lets it go on. */
  deadline?: Duration;
  /** Options for every task that does not set its own. */
  defaults?: TaskDefaults<z.output<Schema>, Policy>;
  /** Wraps every call of a task's code, inside the scheduler's own `around`. */
  around?: Around<z.output<Schema>>;
  description?: string;
  tags?: readonly string[];
  onSuccess?: RunCallback<z.output<Schema>>;
  onDegraded?: RunCallback<z.output<Schema>>;
  onFailure?: RunCallback<z.output<Schema>>;
}

/** Any DAG, as the scheduler, a client or the test kit takes it. */
export interface DagHandle<Id extends string = string, ParamsInput = unknown> extends DagName<Id, ParamsInput> {
  readonly definition: DagDefinition;
}

/**
 * A computed id takes the type that the task is assigned to, so that `last = dag.task(`step${n}`, …)` compiles in
 * a loop whatever the first task was called.
 */
type Named<Id extends string, Assigned extends string> = Record<never, never> extends Record<Id, true> ? Assigned : Id;

export interface Dag<Id extends string = string, Params = unknown, ParamsInput = unknown> extends DagHandle<
  Id,
  ParamsInput
> {
  task<
    TaskId extends string,
    Result,
    After extends Task = never,
    Rule extends TriggerRule = "all_success",
    Each extends ListTask | undefined = undefined,
    const Policy extends LoosePolicy<Params> = never,
    Assigned extends string = TaskId,
    Setup extends Task = never,
  >(
    id: TaskId,
    options: TaskOptions<Params, After, Rule, Each, Policy, Result, Setup>,
  ): Task<
    Named<TaskId, Assigned>,
    NoInfer<MappedOutput<Each, Stored<Awaited<Result>>>>,
    NoInfer<ItemsOf<Each, Stored<Awaited<Result>>>>
  >;

  /** Pokes until something is there, and holds nothing between pokes. */
  sensor<
    TaskId extends string,
    Result,
    After extends Task = never,
    Rule extends TriggerRule = "all_success",
    Each extends ListTask | undefined = undefined,
    const Policy extends LoosePolicy<Params> = never,
    Assigned extends string = TaskId,
    Setup extends Task = never,
  >(
    id: TaskId,
    options: SensorOptions<Params, After, Rule, Each, Policy, Result, Setup>,
  ): Task<
    Named<TaskId, Assigned>,
    NoInfer<MappedOutput<Each, Exclude<Stored<Awaited<Result>>, false | undefined>>>,
    NoInfer<ItemsOf<Each, Exclude<Stored<Awaited<Result>>, false | undefined>>>
  >;

  sleep<
    TaskId extends string,
    After extends Task = never,
    Rule extends TriggerRule = "all_success",
    Assigned extends string = TaskId,
  >(
    id: TaskId,
    options: SleepOptions<Params, After, Rule>,
  ): Task<Named<TaskId, Assigned>, undefined>;

  /** Waits for an event, whose value is its output. */
  waitForEvent<
    TaskId extends string,
    Schema extends z.ZodType = z.ZodUnknown,
    After extends Task = never,
    Rule extends TriggerRule = "all_success",
    Assigned extends string = TaskId,
  >(
    id: TaskId,
    options: EventOptions<Params, After, Rule, Schema>,
  ): Task<Named<TaskId, Assigned>, NoInfer<Stored<z.output<Schema>>>>;
}
