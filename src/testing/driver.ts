import type { Alert } from "../contract/alert.ts";
import { Refusal } from "../engine/kernel/refusal.ts";
import type { LogLevel } from "../contract/states.ts";
import type { Definitions } from "../define/definition.ts";
import { type SchedulerOptions, resolveDefinitions } from "../define/scheduler/options.ts";
import { createService, type Service } from "../operations/service.ts";
import type { ModelSettings } from "./model/options.ts";
import { OpenCalls } from "./open-calls.ts";
import { promisesSettled, VirtualClock } from "./platform/clock.ts";
import type { Conditions } from "./platform/conditions.ts";
import { VirtualPlatform } from "./platform/platform.ts";
import { currentProcess, Reset } from "./platform/process.ts";
import { currentSignal, UserCode } from "./user-code.ts";

export interface WorkerLogEntry {
  level: LogLevel;
  event: string;
  fields: Record<string, unknown>;
}

interface DriverSettings {
  env: object;
  startMs: number;
  patienceMs: number;
  callAlertChannels: boolean;
  /** Without it the platform is instant. */
  model?: ModelSettings;
}

/** The engine takes a few milliseconds between some steps. Work that follows so closely counts as due now. */
const STEP_GAP_MS = 50;
/** Keeps a task that is rescheduled every few milliseconds from carrying the clock away. */
const LONGEST_SETTLING_MS = 1_000;

/** What an object logs when its own code throws outside a call. */
const OBJECT_FAILURES = new Set(["alarm_failed", "dispatch_failed", "history_commit_failed"]);

const BASE_URL = "https://bide.test";

/** Who a test's changes are recorded under. */
export const ACTOR = "test";

/** Runs the virtual platform for the test kit, with no faults. */
export class Driver {
  readonly clock: VirtualClock;
  readonly platform: VirtualPlatform;
  readonly userCode: UserCode;
  readonly alerts: Alert[] = [];
  readonly workerLog: WorkerLogEntry[] = [];
  readonly #crashes: unknown[] = [];
  readonly #callAlertChannels: boolean;
  readonly #openCalls = new OpenCalls();
  #turning = false;
  #observing = false;

  constructor(options: SchedulerOptions, { env, startMs, patienceMs, callAlertChannels, model }: DriverSettings) {
    this.#callAlertChannels = callAlertChannels;
    this.clock = new VirtualClock(startMs);
    this.userCode = new UserCode(patienceMs, () => {
      this.platform.meter.counts[currentProcess()?.kind === "runner" ? "onRunners" : "onQueue"]++;
    });
    const calm: Conditions = {
      env: () => env,
      // The engine tries again for ever after any of these, so a test would hang where it should fail.
      carry: (_call, perform) =>
        perform().catch((error: unknown) => {
          if (!(error instanceof Refusal || error instanceof Reset)) this.#crashes.push(error);
          throw error;
        }),
      copy: (value) => structuredClone(value),
      deliveries: (messages) => messages.map((message) => ({ delayMs: 0, messages: [message] })),
      alarmDelays: () => [0],
      log: (level, event, fields) => {
        this.workerLog.push({ level, event, fields });
        if (OBJECT_FAILURES.has(event)) this.#crashes.push(fields.error);
      },
      crashed: (_process, error) => void this.#crashes.push(error),
    };
    this.platform = new VirtualPlatform(this.#define(options), this.clock, calm, model);
    // On the clock, so that a test can replace tasks before catchup starts any.
    this.clock.setTimer(0, () => this.#registerSchedules());
  }

  get service(): Service {
    const { platform } = this;
    const client = this.#observing ? platform.observer() : platform.client("test");
    const isTimed = platform.model && !currentProcess();
    return createService(isTimed ? this.#openCalls.watch(client) : client, platform.definitions);
  }

  /** Does `operation`, and then all the work that is due. */
  async act<Result>(operation: (service: Service) => Promise<Result>): Promise<Result> {
    // Called from a task, or beside another call: whoever turns the clock already does the work.
    if (this.#turning) return this.#begin(operation);
    return this.#turn(async () => {
      await this.#runUntil(this.clock.nowMs);
      const begun = this.#begin(operation);
      // It may be refused while the clock is still moving.
      begun.catch(() => {});
      await this.#carryCalls();
      const result = await begun;
      await this.#settle();
      return result;
    });
  }

  async advanceTo(atMs: number): Promise<void> {
    await this.#turn(async () => {
      await this.#runUntil(atMs);
      this.clock.nowMs = atMs;
      await this.#settle();
    });
  }

  /** Moves the clock until `isDone`, and at most to `limitMs`. `isDone` may only read what objects have stored. */
  async advanceUntil(isDone: (service: Service) => Promise<boolean>, limitMs: number): Promise<boolean> {
    const { counts } = this.platform.meter;
    return this.#turn(async () => {
      for (let askedAtRow = -1; ;) {
        await this.#settle();
        if (counts.rowsWritten > askedAtRow && (await this.#observe(isDone))) return true;
        askedAtRow = counts.rowsWritten;
        if (!this.clock.fireNext(limitMs)) return false;
      }
    });
  }

  /** New code: every object restarts, and every invocation dies with its tasks. */
  async deploy(options: SchedulerOptions): Promise<void> {
    const { platform } = this;
    await this.act(async () => {
      platform.definitions = this.#define(options);
      for (const object of [...platform.objects.dag.values(), ...platform.objects.task.values()]) object.evict();
      for (const invocation of platform.invocations) invocation.kill();
      this.#registerSchedules();
    });
  }

  #define(options: SchedulerOptions): Definitions {
    const definitions = resolveDefinitions(options);
    // A test that is given the production options must not post to the production channels unasked.
    const channels = this.#callAlertChannels ? definitions.alerts.map((each) => this.userCode.watchChannel(each)) : [];
    return {
      ...definitions,
      dags: new Map([...definitions.dags].map(([id, dag]) => [id, this.userCode.watchDag(dag)])),
      around: this.userCode.watchAround(definitions.around),
      alerts: [(alert) => this.alerts.push(alert), ...channels],
      settings: {
        ...definitions.settings,
        alertChannels: ["kit", ...definitions.settings.alertChannels.slice(0, channels.length)],
      },
    };
  }

  #registerSchedules(): void {
    const { definitions } = this.platform;
    const { callDag } = this.platform.client("deploy");
    for (const dagId of definitions.dags.keys()) {
      callDag(dagId, "visit", { baseUrl: BASE_URL + definitions.basePath }).catch((error: unknown) => {
        // The next deploy has cut it short, and visits again.
        if (!(error instanceof Reset)) this.#crashes.push(error);
      });
    }
  }

  #begin<Result>(operation: (service: Service) => Promise<Result>): Promise<Result> {
    this.platform.meter.counts.workerRequests++;
    const result = operation(this.service);
    if (!this.platform.model) return result;
    const signal = currentSignal();
    return signal ? this.userCode.whileAsleep(signal, result) : this.#openCalls.operation(result);
  }

  /** The kit's own looking must not change what it looks at: it is not billed, and takes no time. */
  async #observe(isDone: (service: Service) => Promise<boolean>): Promise<boolean> {
    this.#observing = true;
    try {
      return await this.platform.meter.uncounted(() => isDone(this.service));
    } finally {
      this.#observing = false;
    }
  }

  async #turn<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#turning) throw new Error("The test kit is already moving its clock. Await each call before the next.");
    this.#turning = true;
    try {
      return await work();
    } finally {
      try {
        while (this.#openCalls.hasOperations) await this.#carryCalls();
      } finally {
        this.#turning = false;
      }
    }
  }

  /** Moves the clock for as long as the test's own calls take. */
  async #carryCalls(): Promise<void> {
    const calls = this.#openCalls;
    while (calls.hasOperations) {
      await this.#rest();
      if (calls.needsClock) this.clock.fireNext(Infinity);
      else if (calls.hasOperations) await calls.nextChange();
    }
  }

  async #settle(): Promise<void> {
    // On the model every step takes time, and the test says how much passes.
    const limitMs = this.clock.nowMs + (this.platform.model ? 0 : LONGEST_SETTLING_MS);
    do await this.#rest();
    while (this.clock.fireNext(Math.min(this.clock.nowMs + STEP_GAP_MS, limitMs)));
  }

  async #runUntil(limitMs: number): Promise<void> {
    do await this.#rest();
    while (this.clock.fireNext(limitMs));
  }

  /** Resolves when nothing more can happen until the clock moves. */
  async #rest(): Promise<void> {
    await promisesSettled();
    while (this.userCode.isBusy()) {
      await this.userCode.nextChange();
      await promisesSettled();
    }
    if (this.#crashes.length > 0) throw new Error("The scheduler itself threw.", { cause: this.#crashes.shift() });
  }
}
