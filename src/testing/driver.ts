import type { Alert } from "../contract/alert.ts";
import { Refusal } from "../engine/kernel/refusal.ts";
import type { LogLevel } from "../contract/states.ts";
import type { Definitions } from "../define/definition.ts";
import { type SchedulerOptions, resolveDefinitions } from "../define/scheduler/options.ts";
import { createService, type Service } from "../operations/service.ts";
import { promisesSettled, VirtualClock } from "./platform/clock.ts";
import type { Conditions } from "./platform/conditions.ts";
import type { RecordKind, RecordOf } from "./platform/history.ts";
import { VirtualPlatform } from "./platform/platform.ts";
import { Reset } from "./platform/process.ts";
import { UserCode } from "./user-code.ts";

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
  #turning = false;

  constructor(options: SchedulerOptions, { env, startMs, patienceMs, callAlertChannels }: DriverSettings) {
    this.#callAlertChannels = callAlertChannels;
    this.clock = new VirtualClock(startMs);
    this.userCode = new UserCode(patienceMs);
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
    this.platform = new VirtualPlatform(this.#define(options), this.clock, calm);
    // On the clock, so that a test can replace tasks before catchup starts any.
    this.clock.setTimer(0, () => this.#registerSchedules());
  }

  get service(): Service {
    return createService(this.platform.client("test"), this.platform.definitions);
  }

  /** Does `operation`, and then all the work that is due. */
  async act<Result>(operation: (service: Service) => Promise<Result>): Promise<Result> {
    // Called from a task, or beside another call: whoever turns the clock already does the work.
    if (this.#turning) return operation(this.service);
    return this.#turn(async () => {
      await this.#runUntil(this.clock.nowMs);
      const result = await operation(this.service);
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

  /** Moves the clock until `isDone`, and at most to `limitMs`. */
  async advanceUntil(isDone: (service: Service) => Promise<boolean>, limitMs: number): Promise<boolean> {
    return this.#turn(async () => {
      await this.#settle();
      while (!(await isDone(this.service))) {
        if (!this.clock.fireNext(limitMs)) return false;
        await this.#settle();
      }
      return true;
    });
  }

  /** Has history catch up with the DAG first. */
  async readHistory<Kind extends RecordKind>(dagId: string, kind: Kind): Promise<RecordOf<Kind>[]> {
    await this.act(async ({ callDag }) => {
      for (let caughtUp = false; !caughtUp;) caughtUp = await callDag(dagId, "syncHistory", null);
    });
    return this.platform.history.read(kind);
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
      alerts: [(alert) => this.alerts.push(alert), ...channels],
      settings: {
        ...definitions.settings,
        alertChannels: ["kit", ...definitions.settings.alertChannels.slice(0, channels.length)],
      },
    };
  }

  #registerSchedules(): void {
    const { callDag, definitions } = this.service;
    for (const dagId of definitions.dags.keys()) {
      callDag(dagId, "visit", { baseUrl: BASE_URL + definitions.basePath }).catch((error) => this.#crashes.push(error));
    }
  }

  async #turn<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#turning) throw new Error("The test kit is already moving its clock. Await each call before the next.");
    this.#turning = true;
    try {
      return await work();
    } finally {
      this.#turning = false;
    }
  }

  async #settle(): Promise<void> {
    const limitMs = this.clock.nowMs + LONGEST_SETTLING_MS;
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
