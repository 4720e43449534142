import type { DagCommands, InputOf, OutputOf, RunChange } from "../contract/commands.ts";
import { isRunFinished, type TaskState } from "../contract/states.ts";
import { iso } from "../engine/kernel/values/text.ts";
import type { InstanceView, LogLineView, RescheduleView, TryView } from "../contract/views/instance.ts";
import type { RunView } from "../contract/views/run.ts";
import { limits } from "../contract/limits.ts";
import type { Duration } from "../define/options/kinds.ts";
import { readDuration } from "../operations/inputs.ts";
import { markTask, sendEvent } from "../operations/runs.ts";
import { ACTOR as actor, type Driver } from "./driver.ts";
import type { RecordOf } from "./platform/history.ts";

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

type InstanceRecordKind = "try" | "reschedule" | "log";

/** One run in a test kit. `mapIndex` names an item of a mapped task. */
export class TestRun {
  readonly dagId: string;
  readonly runId: string;
  readonly #driver: Driver;

  constructor(driver: Driver, dagId: string, runId: string) {
    this.#driver = driver;
    this.dagId = dagId;
    this.runId = runId;
  }

  get(): Promise<RunView> {
    return this.#call("getRun", {});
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

  async task(taskId: string, mapIndex = -1): Promise<InstanceView> {
    return (await this.#call("getInstance", { taskId, mapIndex })).instance;
  }

  async tries(taskId: string, mapIndex = -1): Promise<TryView[]> {
    const { latestTry } = await this.#call("getInstance", { taskId, mapIndex });
    const earlier = (await this.#records("try", taskId, mapIndex)).map(({ view }) => view);
    const tries = latestTry
      ? [...earlier.filter((view) => view.tryNumber !== latestTry.tryNumber), latestTry]
      : earlier;
    return tries.toSorted((a, b) => a.tryNumber - b.tryNumber);
  }

  async reschedules(taskId: string, mapIndex = -1): Promise<RescheduleView[]> {
    const records = await this.#records("reschedule", taskId, mapIndex);
    return records.toSorted((a, b) => a.token - b.token).map(({ view }) => view);
  }

  async logs(taskId: string, mapIndex = -1): Promise<LogLineView[]> {
    const records = await this.#records("log", taskId, mapIndex);
    return records
      .toSorted((a, b) => a.token - b.token || a.part - b.part)
      .flatMap(({ lines, tryNumber }) =>
        lines.map(([atMs, level, message]) => ({ at: iso(atMs), level, message, tryNumber })),
      );
  }

  sendEvent(taskId: string, value?: unknown): Promise<{ created: boolean }> {
    const { dagId, runId } = this;
    return this.#driver.act((service) => sendEvent(service, { dagId, runId, taskId, value, actor }));
  }

  cancel(): Promise<RunChange> {
    return this.#call("cancel", { actor });
  }

  clear({ downstream = false, onlyFailed = false, dryRun = false, ...which }: ClearOptions = {}): Promise<RunChange> {
    return this.#call("clear", { ...which, downstream, onlyFailed, dryRun, actor });
  }

  /** A number in place of the options is the `mapIndex`. */
  mark(
    taskId: string,
    state: "success" | "failed" | "skipped",
    options: MarkOptions | number = {},
  ): Promise<RunChange> {
    const { mapIndex = -1, ...rest }: MarkOptions = typeof options === "number" ? { mapIndex: options } : options;
    const request = { ...rest, runId: this.runId, taskId, mapIndex, state, actor };
    return this.#driver.act(async (service) => markTask(service, this.dagId, request));
  }

  async delete(): Promise<void> {
    await this.#call("deleteRun", { actor });
  }

  #call<Name extends keyof DagCommands>(
    command: Name,
    input: Omit<InputOf<DagCommands[Name]>, "runId">,
  ): Promise<OutputOf<DagCommands[Name]>> {
    const withRun = { ...input, runId: this.runId } as InputOf<DagCommands[Name]>;
    return this.#driver.act((service) => service.callDag(this.dagId, command, withRun));
  }

  async #list(fold: boolean, cursor?: string): Promise<InstanceView[]> {
    const { items, nextCursor } = await this.#call("listInstances", { fold, cursor, limit: limits.pageSize });
    return nextCursor === null ? items : [...items, ...(await this.#list(fold, nextCursor))];
  }

  async #records<Kind extends InstanceRecordKind>(
    kind: Kind,
    taskId: string,
    mapIndex: number,
  ): Promise<RecordOf<Kind>[]> {
    const { runSeq } = await this.#call("getInstance", { taskId, mapIndex });
    const records: RecordOf<InstanceRecordKind>[] = await this.#driver.readHistory(this.dagId, kind);
    return records.filter(
      (record): record is RecordOf<Kind> =>
        record.dagId === this.dagId &&
        record.runSeq === runSeq &&
        record.taskId === taskId &&
        record.mapIndex === mapIndex,
    );
  }
}
