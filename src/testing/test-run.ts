import type { RunChange } from "../contract/commands.ts";
import type { Answer } from "../contract/routes/index.ts";
import { isRunFinished, type TaskState } from "../contract/states.ts";
import type { InstanceView, LogLineView, RescheduleView, TryView } from "../contract/views/instance.ts";
import type { RunView } from "../contract/views/run.ts";
import type { StepView } from "../contract/views/steps.ts";
import type { Duration } from "../define/options/kinds.ts";
import { readDuration } from "../operations/inputs/times.ts";
import type { Driver } from "./driver.ts";
import { allItems, Operator } from "./operator.ts";

export interface ClearOptions {
  /** Default: every task. */
  taskIds?: string[];
  mapIndex?: number;
  downstream?: boolean;
  onlyFailed?: boolean;
  /** Gives the cleared instances new idempotency keys. */
  fresh?: boolean;
  dryRun?: boolean;
}

export interface MarkOptions {
  mapIndex?: number;
  /** What the tasks that read it get. Only with "success". */
  output?: unknown;
  note?: string;
}

const toChange = ({ changed, joins, leaves, ...run }: Answer<"clearRun">): RunChange => ({
  run,
  changed,
  joins,
  leaves,
});

/** One run in a test kit. `mapIndex` names an item of a mapped task. */
export class TestRun {
  readonly dagId: string;
  readonly runId: string;
  readonly #driver: Driver;
  readonly #ask: Operator["ask"];
  readonly #run: { dagId: string; runId: string };

  constructor(driver: Driver, dagId: string, runId: string) {
    this.#driver = driver;
    this.#ask = new Operator(driver).ask;
    this.#run = { dagId, runId };
    this.dagId = dagId;
    this.runId = runId;
  }

  get(): Promise<RunView> {
    return this.#ask("getRun", this.#run);
  }

  /** Moves the clock until the run ends. Rejects, with what the run waits for, if that takes longer than `within`. */
  async finish({ within = "30d" }: { within?: Duration } = {}): Promise<RunView> {
    const limitMs = this.#driver.clock.nowMs + readDuration("within", within);
    const ended = await this.#driver.advanceUntil(async () => isRunFinished((await this.get()).state), limitMs);
    const run = await this.get();
    if (ended) return run;
    const waits = (await this.#list(true)).flatMap(({ taskId, waitingOn }) =>
      waitingOn && waitingOn.kind !== "upstream" ? [`"${taskId}": ${waitingOn.reason}`] : [],
    );
    throw new Error(`Run "${this.runId}" did not end within ${within}. ${run.waitingOn?.reason ?? waits.join(" ")}`);
  }

  /** The state of each task, by its id. */
  async states(): Promise<Record<string, TaskState>> {
    return Object.fromEntries((await this.#list(true)).map(({ taskId, state }) => [taskId, state]));
  }

  /** Every instance, with a mapped task's items in its place. */
  tasks(): Promise<InstanceView[]> {
    return this.#list(false);
  }

  task(taskId: string, mapIndex?: number): Promise<InstanceView> {
    return this.#ask("getTaskInstance", { ...this.#run, taskId, query: { mapIndex } });
  }

  tries(taskId: string, mapIndex?: number): Promise<TryView[]> {
    return allItems((page) => this.#ask("listTries", { ...this.#run, taskId, query: { ...page, mapIndex } }));
  }

  steps(taskId: string, mapIndex?: number): Promise<StepView[]> {
    return allItems((page) => this.#ask("listSteps", { ...this.#run, taskId, query: { ...page, mapIndex } }));
  }

  reschedules(taskId: string, mapIndex?: number): Promise<RescheduleView[]> {
    return allItems((page) => this.#ask("listReschedules", { ...this.#run, taskId, query: { ...page, mapIndex } }));
  }

  logs(taskId: string, mapIndex?: number): Promise<LogLineView[]> {
    return allItems((page) => this.#ask("listLogs", { ...this.#run, taskId, query: { ...page, mapIndex } }));
  }

  /** `to` is for `step.waitForEvent`. Default: the one step that waits for an event. */
  sendEvent(taskId: string, value?: unknown, to?: { step?: string; mapIndex?: number }): Promise<{ created: boolean }> {
    return this.#ask("sendEvent", { ...this.#run, taskId, query: to, body: value });
  }

  async cancel(options?: { note?: string }): Promise<RunChange> {
    return toChange(await this.#ask("cancelRun", { ...this.#run, body: options }));
  }

  async clear(options?: ClearOptions): Promise<RunChange> {
    return toChange(await this.#ask("clearRun", { ...this.#run, body: options }));
  }

  /** A number in place of the options is the `mapIndex`. */
  async mark(
    taskId: string,
    state: "success" | "failed" | "skipped",
    options: MarkOptions | number = {},
  ): Promise<RunChange> {
    const body = typeof options === "number" ? { state, mapIndex: options } : { ...options, state };
    return toChange(await this.#ask("markTask", { ...this.#run, taskId, body }));
  }

  delete(): Promise<void> {
    return this.#ask("deleteRun", this.#run);
  }

  #list(fold: boolean): Promise<InstanceView[]> {
    return allItems((page) => this.#ask("listTaskInstances", { ...this.#run, query: { ...page, fold } }));
  }
}
