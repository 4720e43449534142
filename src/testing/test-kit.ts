import type { Alert } from "../contract/alert.ts";
import { limits } from "../contract/limits.ts";
import { Refusal } from "../engine/kernel/refusal.ts";
import { iso } from "../engine/kernel/values/text.ts";
import type { BackfillView, Reprocess } from "../contract/views/dag.ts";
import type { RunSummary } from "../contract/views/run.ts";
import type { DagHandle, ParamsInputOf } from "../define/dag/types.ts";
import type { DagDefinition, TaskContext } from "../define/definition.ts";
import type { Duration } from "../define/options/kinds.ts";
import type { SchedulerOptions } from "../define/scheduler/options.ts";
import { findCircuit } from "../operations/circuits.ts";
import { readDuration, readRange, readTime } from "../operations/inputs.ts";
import { startRun } from "../operations/runs.ts";
import { findDag, findTask } from "../operations/service.ts";
import { ACTOR as actor, Driver, type WorkerLogEntry } from "./driver.ts";
import { type PlatformOptions, readPlatform } from "./model/options.ts";
import { deliverWebhook, postEvent, type TestWebhookRequest } from "./signals.ts";
import { TaskEffects } from "./task-effects.ts";
import { type TestCircuit, type TestPool, testCircuit, testPool } from "./test-guards.ts";
import { TestRun } from "./test-run.ts";
import type { Usage } from "./usage/meter.ts";
import type { TaskCode } from "./user-code.ts";

export interface TestKitOptions extends SchedulerOptions {
  /** What tasks receive as `env`: the bindings and secrets that they use, or stand-ins. */
  env?: object;
  /** Where the virtual clock starts. Default "2027-01-01T00:00:00Z". */
  now?: string | Date;
  /** How long, in real time, the clock waits for a task before it takes the task to hang. Default "3s". */
  patience?: Duration;
  /** Really calls the channels in `alerts`. Default false: alerts are only recorded. */
  callAlertChannels?: boolean;
  /** Runs on a model of Cloudflare, with its delays and limits. Default: none, and everything is instant. */
  platform?: "cloudflare" | PlatformOptions;
}

/** A DAG, or its id. */
export type DagRef = DagHandle | string;

export interface TestRunOptions<Params = unknown> {
  params?: Params;
  runId?: string;
  logicalDate?: string | Date;
}

export interface TestBackfillOptions {
  from: string;
  to: string;
  maxActiveRuns?: number;
  reprocess?: Reprocess;
  fresh?: boolean;
  dryRun?: boolean;
}

const timeText = (time: string | Date): string => (time instanceof Date ? String(time.toJSON() ?? time) : time);

/** The scheduler in memory, on a virtual clock. Each call also does all the work that is due. */
export class TestKit {
  readonly #driver: Driver;
  readonly #effects: TaskEffects;

  constructor({ platform, ...given }: TestKitOptions) {
    const { env = {}, now = "2027-01-01T00:00:00Z", patience = "3s", callAlertChannels = false, ...options } = given;
    const [startMs, patienceMs] = [readTime("now", timeText(now), "UTC"), readDuration("patience", patience)];
    const model = platform === undefined ? undefined : readPlatform(platform);
    this.#driver = new Driver(options, { env, startMs, patienceMs, callAlertChannels, model });
    this.#effects = new TaskEffects(this.#driver);
  }

  get now(): Date {
    return new Date(this.#driver.clock.nowMs);
  }

  /** Every alert so far. */
  get alerts(): readonly Alert[] {
    return this.#driver.alerts;
  }

  /** What the Worker itself has logged, such as a callback that threw. */
  get workerLog(): readonly WorkerLogEntry[] {
    return this.#driver.workerLog;
  }

  async advance(duration: Duration): Promise<void> {
    await this.#driver.advanceTo(this.#driver.clock.nowMs + readDuration("advance()", duration));
  }

  async advanceTo(time: string | Date): Promise<void> {
    const atMs = readTime("advanceTo()", timeText(time), "UTC");
    if (atMs < this.#driver.clock.nowMs) {
      throw new Refusal("invalid", `advanceTo(): ${timeText(time)} has passed. It is now ${this.now.toISOString()}.`);
    }
    await this.#driver.advanceTo(atMs);
  }

  /** For a task that takes virtual time. Pass the task's `signal`: the sleep rejects when that aborts. */
  sleep(duration: Duration, signal: AbortSignal): Promise<void> {
    return this.#effects.sleep(duration, signal);
  }

  /** Inside a task: a `fetch` that takes this long. On the model it needs a subrequest and a connection. */
  request(duration: Duration, signal: AbortSignal): Promise<void> {
    return this.#effects.request(duration, signal);
  }

  /** Inside a task: unbroken CPU. On the model its invocation's clock and timers stand still meanwhile. */
  compute(duration: Duration): void {
    this.#effects.compute(duration);
  }

  /** Inside a task: spends its invocation's subrequests. On the model it throws past the limit. */
  subrequests(count: number): void {
    this.#effects.spend("subrequests", count);
  }

  /** Inside a task: spends its invocation's D1 queries. On the model it throws past the limit. */
  d1Queries(count: number): void {
    this.#effects.spend("d1Queries", count);
  }

  /** What Cloudflare would bill so far, and where tasks ran. */
  usage(): Usage {
    return this.#driver.platform.meter.read();
  }

  /** Calls `code` in place of the task's `run` or `poke`, in this kit only. Returns a function that undoes it. */
  replace<Context extends TaskContext = TaskContext>(
    dag: DagRef,
    taskId: string,
    code: (context: Context) => unknown,
  ): () => void {
    const definition = this.#find(dag);
    if (!findTask(definition, taskId).run) {
      throw new Refusal("invalid", `Task "${taskId}" has no code to replace. Advance the clock, or send its event.`);
    }
    const { replacements } = this.#driver.userCode;
    const key = `${definition.spec.id}/${taskId}`;
    replacements.set(key, code as TaskCode);
    return () => void replacements.delete(key);
  }

  async trigger<Ref extends DagRef>(
    dag: Ref,
    { logicalDate, ...options }: TestRunOptions<Ref extends string ? unknown : ParamsInputOf<Ref>> = {},
  ): Promise<TestRun> {
    const dagId = this.#find(dag).spec.id;
    const request = { ...options, logicalDate: logicalDate && timeText(logicalDate) };
    const { run } = await this.#driver.act((service) => startRun(service, dagId, request, { trigger: "code", actor }));
    return this.run(dagId, run.runId);
  }

  /** Delivers a webhook as its sender would. Null when the filter ignores it; rejects when it is refused. */
  async webhook(dag: DagRef, request: TestWebhookRequest): Promise<TestRun | null> {
    const definition = this.#find(dag);
    const runId = await this.#driver.act((service) => deliverWebhook(service, definition, request));
    return runId === null ? null : this.run(dag, runId);
  }

  /** Posts an event to a URL that a task made with `eventUrl`. */
  postEvent(url: string, value?: unknown): Promise<{ created: boolean }> {
    return this.#driver.act((service) => postEvent(service, url, value));
  }

  /** A run that exists already, such as a scheduled one. */
  run(dag: DagRef, runId: string): TestRun {
    return new TestRun(this.#driver, this.#find(dag).spec.id, runId);
  }

  /** In the order in which they were made. */
  async runs(dag: DagRef): Promise<RunSummary[]> {
    const dagId = this.#find(dag).spec.id;
    const records = (await this.#driver.readHistory(dagId, "run")).filter((record) => record.dagId === dagId);
    return records.toSorted((a, b) => a.runSeq - b.runSeq).map(({ summary }) => summary);
  }

  /** The ticks that got no run, oldest first. */
  async skippedTicks(dag: DagRef): Promise<{ first: string; last: string; count: number; reason: string }[]> {
    const dagId = this.#find(dag).spec.id;
    return (await this.#driver.readHistory(dagId, "skippedTicks"))
      .filter((record) => record.dagId === dagId)
      .toSorted((a, b) => a.firstMs - b.firstMs)
      .map(({ firstMs, lastMs, count, reason }) => ({ first: iso(firstMs), last: iso(lastMs), count, reason }));
  }

  async status(dag: DagRef): Promise<{ paused: boolean; pausedReason: string | null; activeRuns: number }> {
    const dagId = this.#find(dag).spec.id;
    const { paused, pausedReason, activeRuns } = await this.#driver.act(({ callDag }) =>
      callDag(dagId, "getStatus", null),
    );
    return { paused, pausedReason, activeRuns };
  }

  pause(dag: DagRef): Promise<void> {
    return this.#setPaused(dag, true);
  }

  unpause(dag: DagRef): Promise<void> {
    return this.#setPaused(dag, false);
  }

  async backfill(dag: DagRef, options: TestBackfillOptions): Promise<BackfillView> {
    const { from, to, maxActiveRuns, fresh, reprocess = "none", dryRun = false } = options;
    const { spec, timezone } = this.#find(dag);
    const input = { ...readRange(from, to, timezone), maxActiveRuns, reprocess, fresh, dryRun, actor };
    return this.#driver.act(({ callDag }) => callDag(spec.id, "startBackfill", input));
  }

  /** Newest first. */
  async backfills(dag: DagRef): Promise<BackfillView[]> {
    const dagId = this.#find(dag).spec.id;
    return (await this.#driver.act(({ callDag }) => callDag(dagId, "listBackfills", { limit: limits.pageSize }))).items;
  }

  async steerBackfill(dag: DagRef, backfillId: string, action: "pause" | "resume" | "cancel"): Promise<BackfillView> {
    const dagId = this.#find(dag).spec.id;
    return this.#driver.act(({ callDag }) => callDag(dagId, "steerBackfill", { backfillId, action, actor }));
  }

  /** `key` says which circuit, when the task's `key` is a function. */
  circuit(dag: DagRef, taskId: string, key?: string): TestCircuit {
    return testCircuit(this.#driver, findCircuit(this.#driver.service, this.#find(dag).spec.id, taskId, key));
  }

  pool(name: string): TestPool {
    return testPool(this.#driver, name);
  }

  /** Swaps the code, as a deploy does. Tasks that were running are lost, and delivered again. */
  deploy(options: SchedulerOptions): Promise<void> {
    return this.#driver.deploy(options);
  }

  #find(dag: DagRef): DagDefinition {
    return findDag(this.#driver.service, typeof dag === "string" ? dag : dag.id);
  }

  async #setPaused(dag: DagRef, paused: boolean): Promise<void> {
    const dagId = this.#find(dag).spec.id;
    await this.#driver.act(({ callDag }) => callDag(dagId, "setPaused", { paused, actor }));
  }
}

/** Takes the options of `createScheduler()`, and a few of its own. */
export const createTestKit = (options: TestKitOptions): TestKit => new TestKit(options);
