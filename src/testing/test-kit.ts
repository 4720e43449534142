import type { Alert } from "../contract/alert.ts";
import type { Answer } from "../contract/routes/index.ts";
import type { BackfillView, Reprocess } from "../contract/views/dag.ts";
import type { Asset } from "../define/asset.ts";
import type { DagHandle } from "../define/dag/types.ts";
import type { TaskContext } from "../define/definition.ts";
import type { ParamsInputOf } from "../define/handles.ts";
import type { Duration } from "../define/options/kinds.ts";
import type { SchedulerOptions } from "../define/scheduler/options.ts";
import { Refusal } from "../engine/kernel/refusal.ts";
import { findCircuit } from "../operations/guards/circuit.ts";
import { assetName, findDag, findTask } from "../operations/inputs/names.ts";
import { readDuration, readTime, timeText } from "../operations/inputs/times.ts";
import { syncDag } from "../operations/reading/fresh.ts";
import { triggerBody } from "../operations/run-client.ts";
import { Driver, type WorkerLogEntry } from "./driver.ts";
import { type PlatformOptions, readPlatform } from "./model/options.ts";
import { allItems, Operator } from "./operator.ts";
import { deliverWebhook, postEvent, type TestWebhookRequest } from "./signals.ts";
import { TaskEffects } from "./task-effects.ts";
import { testCircuit, type TestCircuit, type TestPool, testPool } from "./test-guards.ts";
import { TestRun } from "./test-run.ts";
import { testState, type TestState } from "./test-state.ts";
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
  /** The run stays queued until then. */
  runAt?: string | Date;
  labels?: Record<string, string | number | boolean>;
}

interface TestRunFilter {
  /** As "name:value". With several, a run must have all. */
  label?: string | string[];
  key?: string;
  /** The start of a run id or of a key. */
  search?: string;
}

export interface TestBackfillOptions {
  from: string;
  to: string;
  maxActiveRuns?: number;
  reprocess?: Reprocess;
  fresh?: boolean;
  dryRun?: boolean;
}

const idOf = (dag: DagRef): string => (typeof dag === "string" ? dag : dag.id);

/** The scheduler in memory, on a virtual clock. Each call also does all the work that is due. */
export class TestKit {
  readonly #driver: Driver;
  readonly #effects: TaskEffects;
  readonly #operator: Operator;

  constructor({ platform, ...given }: TestKitOptions) {
    const { env = {}, now = "2027-01-01T00:00:00Z", patience = "3s", callAlertChannels = false, ...options } = given;
    const [startMs, patienceMs] = [readTime("now", timeText(now), "UTC"), readDuration("patience", patience)];
    const model = platform === undefined ? undefined : readPlatform(platform);
    this.#driver = new Driver(options, { env, startMs, patienceMs, callAlertChannels, model });
    this.#effects = new TaskEffects(this.#driver);
    this.#operator = new Operator(this.#driver);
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
    const definition = findDag(this.#driver.service, idOf(dag));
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
    options: TestRunOptions<Ref extends string ? unknown : ParamsInputOf<Ref>> = {},
  ): Promise<TestRun> {
    const { run } = await this.#operator.ask("trigger", { dagId: idOf(dag), body: triggerBody(options) });
    return this.run(dag, run.runId);
  }

  /** Delivers a webhook as its sender would. Null when the filter ignores it; rejects when it is refused. */
  async webhook(dag: DagRef, request: TestWebhookRequest): Promise<TestRun | null> {
    const runId = await this.#operator.act((scope) => deliverWebhook(scope, idOf(dag), request));
    return runId === null ? null : this.run(dag, runId);
  }

  /** Posts an event to a URL that a task made with `eventUrl`. */
  postEvent(url: string, value?: unknown): Promise<{ created: boolean }> {
    return this.#operator.act((scope) => postEvent(scope, url, value));
  }

  /** Says that something outside has updated an asset. Its runs start once updates have paused for a second. */
  updateAsset(asset: Asset | string, options?: { id?: string }): Promise<{ dagIds: string[] }> {
    return this.#operator.ask("updateAsset", { name: assetName(asset), body: options });
  }

  /** A run that exists already, such as a scheduled one. */
  run(dag: DagRef, runId: string): TestRun {
    return new TestRun(this.#driver, idOf(dag), runId);
  }

  /** In the order in which they were made. */
  async runs(dag: DagRef, filter: TestRunFilter = {}): Promise<Answer<"listDagRuns">["items"]> {
    const dagId = idOf(dag);
    return (
      await allItems((page) => this.#operator.ask("listDagRuns", { dagId, query: { ...filter, ...page } }))
    ).reverse();
  }

  /** The ticks that got no run, oldest first. */
  async skippedTicks(dag: DagRef): Promise<{ first: string; last: string; count: number; reason: string }[]> {
    return (await allItems((query) => this.#operator.ask("listSkippedTicks", { dagId: idOf(dag), query }))).reverse();
  }

  async status(dag: DagRef): Promise<{ paused: boolean; pausedReason: string | null; activeRuns: number }> {
    const { paused, pausedReason, activeRuns } = await this.#operator.ask("getDag", { dagId: idOf(dag) });
    return { paused, pausedReason, activeRuns };
  }

  async pause(dag: DagRef): Promise<void> {
    await this.#operator.ask("setPaused", { dagId: idOf(dag), body: { paused: true } });
  }

  async unpause(dag: DagRef): Promise<void> {
    await this.#operator.ask("setPaused", { dagId: idOf(dag), body: { paused: false } });
  }

  backfill(dag: DagRef, options: TestBackfillOptions): Promise<BackfillView> {
    return this.#operator.ask("startBackfill", { dagId: idOf(dag), body: options });
  }

  /** Newest first. */
  backfills(dag: DagRef): Promise<BackfillView[]> {
    return allItems((query) => this.#operator.ask("listBackfills", { dagId: idOf(dag), query }));
  }

  steerBackfill(dag: DagRef, backfillId: string, action: "pause" | "resume" | "cancel"): Promise<BackfillView> {
    return this.#operator.ask(`${action}Backfill`, { dagId: idOf(dag), backfillId });
  }

  state(dag: DagRef): TestState {
    return testState(this.#operator, idOf(dag));
  }

  /** `key` says which circuit, when the task's `key` is a function. */
  circuit(dag: DagRef, taskId: string, key?: string): TestCircuit {
    // Refuses a wrong name here, and not at the first use.
    findCircuit(this.#driver.service, idOf(dag), taskId, key);
    return testCircuit(this.#operator, idOf(dag), taskId, key);
  }

  pool(name: string): TestPool {
    return testPool(this.#operator, name);
  }

  /** Swaps the code, as a deploy does. Tasks that were running are lost, and delivered again. */
  async deploy(options: SchedulerOptions): Promise<void> {
    // Only history will know of a DAG that the new code lacks.
    const kept = new Set(options.dags.map(idOf));
    for (const dagId of this.#driver.service.definitions.dags.keys()) {
      if (!kept.has(dagId)) await this.#operator.act((scope) => syncDag(scope, dagId));
    }
    await this.#driver.deploy(options);
  }
}

/** Takes the options of `createScheduler()`, and a few of its own. */
export const createTestKit = (options: TestKitOptions): TestKit => new TestKit(options);
