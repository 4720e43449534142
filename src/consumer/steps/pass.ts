// One call of a task's code that uses steps. It replays what is stored, runs what is not, and leaves when it can only wait.
import { limits } from "../../contract/limits.ts";
import type { Lease, Outcome } from "../../contract/protocol.ts";
import type { StepKind, StepResult, StoredError } from "../../contract/steps.ts";
import type { TaskContext } from "../../define/definition.ts";
import type { StepContext } from "../../define/step-types.ts";
import { NEVER } from "../../engine/kernel/storage/store.ts";
import { encodeJson } from "../../engine/kernel/values/json.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { clip } from "../../engine/kernel/values/text.ts";
import { messageOf } from "../../engine/kernel/values/thrown.ts";
import type { Invocation } from "../invocation.ts";
import { isSpentBudget } from "../task/spent-budget.ts";
import { createAsyncContext, type AsyncContext } from "./async-context.ts";
import { findFault, never, stepKey } from "./checks.ts";
import { Deliveries } from "./deliveries.ts";
import { OpenWaits } from "./open-waits.ts";
import { PassState, type Sets } from "./pass-state.ts";
import { StepLog, type Entry } from "./step-log.ts";
import { storeError } from "./stored-error.ts";

/** How many turns of the microtask queue the code gets to act on a result, before one that was under way beside it comes. */
const TURNS = 50;
/** How long a pass waits, once, for its code to ask for the result that was stored next. After a deploy it may never. */
const GAP_MS = 1_000;
/** Past this length, what is unsent does not ride on the report. */
const REPORT_LENGTH = 64_000;
const SYNC_GAP_MS = 50;

export type Begun = Pick<StepResult, "name" | "kind" | "after" | "startedAt" | "run">;

/** A step whose code is running. */
export interface Frame {
  pass: object;
  name: string;
  sets: Sets;
}

let frames: AsyncContext<Frame> | undefined;

export interface PassHost {
  invocation: Invocation;
  dagId: string;
  lease: Lease;
  context: TaskContext;
  /** Whether another step of this task would be more than the invocation can bear. */
  isShort(log: StepLog): boolean;
  onProgress(): void;
  /** The task's code is no longer waited for. With `abort`, its steps are told to stop. */
  onLeave(abort: boolean): void;
}

export class Pass {
  readonly host: PassHost;
  readonly log: StepLog;
  readonly state: PassState;
  readonly waits: OpenWaits;
  /** How it ends, if that is not by what its code returns or throws. */
  leftWith: Outcome | undefined;
  readonly #deliveries: Deliveries;
  readonly #names = new Set<string>();
  /** Steps' code, and calls to the object. */
  #running = 0;
  #hasRunCode = false;
  #hasStored = false;
  /** It starts no more code, and leaves so once nothing runs. */
  #moveAs: Outcome | undefined;
  /** The task's code has ended, and gets no more results. Steps that are running are still stored, unless it has stopped. */
  #phase: "open" | "ended" | "stopped" = "open";
  #isPumping = false;
  /** Where the code was last given time to fill a gap. */
  #gapAt: number | undefined;
  #gapEndsAt: number | undefined;
  #cancelTimer: (() => void) | undefined;
  #onIdle: (() => void) | undefined;

  constructor(host: PassHost) {
    this.host = host;
    this.log = new StepLog({ ...host, leave: (outcome) => this.leave(outcome) });
    this.state = new PassState(this.log);
    this.waits = new OpenWaits(this.log);
    this.#deliveries = new Deliveries(this.log);
  }

  /** An object's clock may be ahead, and it has said that a wait is over. */
  get now(): number {
    return Math.max(this.host.invocation.runtime.now(), this.log.syncedAt);
  }

  get after(): number {
    return this.#deliveries.last;
  }

  get frame(): Frame | undefined {
    const frame = frames?.getStore();
    return frame?.pass === this ? frame : undefined;
  }

  get isStopped(): boolean {
    return this.#phase === "stopped";
  }

  /** The step's result. `begin` is called if none is stored. */
  ask(name: string, kind: StepKind, begin: (begun: Begun) => void): Promise<unknown> {
    const fault = this.#phase === "open" ? findFault(name, kind, this.frame?.name, this.#names, this.log) : undefined;
    if (fault) this.fail(fault);
    if (this.#phase !== "open") return never();
    this.#names.add(name);
    const result = this.#deliveries.ask(name);
    if (!this.log.byName.has(name)) begin({ name, kind, after: this.after, startedAt: this.now });
    this.#kick();
    return result;
  }

  /** Runs a step's code, and hands its value on. An error becomes the step's result. */
  run(begun: Begun, code: (context: StepContext) => unknown, onValue: (value: unknown) => void): void {
    void this.track(this.#run(begun, code, onValue));
  }

  /** Keeps the task from being suspended meanwhile. */
  async track(work: Promise<void>): Promise<void> {
    this.#running++;
    await work;
    this.#running--;
    this.#kick();
  }

  /** For what a step's code has given. It is durable before the task's code gets it. */
  store(begun: Begun, value: unknown): void {
    const json = this.encode(value, `The result of the step ${show(begun.name)}`);
    if (this.isStopped) return;
    this.state.commit();
    this.#add(begun, { json });
    if (this.isStopped) return;
    const saved = this.log.save().then(() => {
      this.#hasStored = true;
      if (!this.isStopped) this.host.onProgress();
    });
    void this.track(saved);
  }

  /** For a wait that is over. */
  settle(begun: Begun, json: string | undefined, error?: StoredError): void {
    this.#add(begun, { json, isLazy: true }, error);
  }

  encode(value: unknown, what: string): string | undefined {
    try {
      return encodeJson(value, what);
    } catch (error) {
      this.fail(messageOf(error));
      return undefined;
    }
  }

  checkRoom(): void {
    const bytes = this.log.bytes + this.state.unsentBytes;
    if (bytes <= limits.stepBytesPerTask) return;
    const mend = "Return less from each step, or store the data elsewhere and return its key.";
    this.fail(`Its steps and state come to ${bytes} bytes, and the limit is ${limits.stepBytesPerTask}. ${mend}`);
  }

  /** For a misuse, which would be the same in every try. No `catch` in the task's code sees it. */
  fail(message: string): void {
    const error = { name: "StepError", message: clip(this.host.invocation.mask(message)) };
    if (!this.isStopped) this.host.context.log.error(`${error.name}: ${error.message}`);
    this.leave({ type: "error", error, decision: { action: "fail", countsAsFailure: false } });
  }

  leave(outcome: Outcome): void {
    if (this.isStopped) return;
    this.leftWith = outcome;
    const abort = outcome.type === "error" || this.#running > 0;
    this.stop();
    // Its code may have been called in this very turn, and not be waited for yet.
    queueMicrotask(() => this.host.onLeave(abort));
  }

  /** Nothing more is run, stored or handed over. */
  stop(): void {
    this.#phase = "stopped";
    this.#cancelTimer?.();
    this.#onIdle?.();
  }

  moveOn(): void {
    this.#moveAs ??= { type: "moved" };
  }

  /** For when the task's code has ended. Resolves once the steps that it left running are stored. */
  finish(): Promise<void> | undefined {
    if (this.isStopped) return undefined;
    this.#phase = "ended";
    this.#cancelTimer?.();
    if (this.log.unsentLength > REPORT_LENGTH) void this.track(this.log.save());
    return this.#running === 0 ? undefined : new Promise((resolve) => (this.#onIdle = resolve));
  }

  sourceOf(thrown: unknown): StepResult | undefined {
    return this.#deliveries.sourceOf(thrown);
  }

  async #run(begun: Begun, code: (context: StepContext) => unknown, onValue: (value: unknown) => void): Promise<void> {
    const { invocation, context } = this.host;
    // What the code is about to act on must not come out otherwise in a later pass.
    if (this.after > this.log.storedUpTo) await this.log.save();
    if (this.#hasRunCode && !this.#moveAs && this.host.isShort(this.log)) {
      invocation.isSpent = true;
      this.moveOn();
    }
    if (this.isStopped || this.#moveAs) return;
    this.#hasRunCode = true;
    const frame: Frame = { pass: this, name: begun.name, sets: new Map() };
    let value: unknown;
    try {
      const own = { idempotencyKey: stepKey(context, begun.name), signal: context.signal };
      value = await (frames ??= createAsyncContext()).run(frame, () => code(own));
    } catch (error) {
      return this.#onError(begun, error);
    }
    if (this.isStopped) return;
    if (frame.sets.size > 0) this.state.commit();
    this.state.commitInStep(begun.name, frame.sets);
    onValue(value);
  }

  #onError(begun: Begun, error: unknown): void {
    const { invocation } = this.host;
    if (this.isStopped) return;
    if (isSpentBudget(error) && (this.#hasStored || invocation.tasks > 1)) {
      invocation.isSpent = true;
      this.#moveAs ??= { type: this.#hasStored ? "moved" : "crowded" };
    } else this.#add(begun, { json: undefined, thrown: { error }, isLazy: true }, storeError(error, invocation.mask));
  }

  #add({ name, kind, after, startedAt, run }: Begun, entry: Omit<Entry, "result">, error?: StoredError): void {
    this.log.addResult({ name, kind, after, startedAt, run, endedAt: this.now, error }, entry);
    this.checkRoom();
  }

  #kick(): void {
    if (this.#phase === "ended" && this.#running === 0) this.#onIdle?.();
    else if (this.#phase === "open" && !this.#isPumping) void this.#pump();
  }

  async #pump(): Promise<void> {
    this.#isPumping = true;
    this.#cancelTimer?.();
    // So that steps which are begun together are all asked for.
    for (let turns = 1; turns > 0; turns = this.#advance()) while (turns-- > 0) await Promise.resolve();
    this.#isPumping = false;
    if (this.#phase === "open") this.#rest();
  }

  /** Does one thing, and returns how many turns the code gets before the next. 0 if there is nothing to do. */
  #advance(): number {
    const next = this.#phase === "open" ? this.#deliveries.next() : null;
    if (next === undefined) return this.waits.ripen(this.now) ? 1 : 0;
    if (next === "gap") return this.#mindGap();
    if (!next || (!next.isLazy && next.result.number > this.log.storedUpTo)) return 0;
    this.state.onDelivered(next);
    return this.#deliveries.deliver(next) ? TURNS : 1;
  }

  #mindGap(): number {
    if (this.#gapAt !== this.after) {
      this.#gapAt = this.after;
      return TURNS;
    }
    if ((this.#gapEndsAt ??= this.now + GAP_MS) > this.now) return 0;
    this.#deliveries.skipGap();
    return 1;
  }

  /** Until a step's code or a call ends, there is only time to wait for. */
  #rest(): void {
    const { runtime } = this.host.invocation;
    const after = (delayMs: number, then: () => void): void =>
      void (this.#cancelTimer = runtime.setTimer(delayMs, then));
    if (this.#deliveries.next() === "gap") after((this.#gapEndsAt ?? 0) - this.now, () => this.#kick());
    else if (this.#running === 0 && (this.#moveAs ?? !this.waits.isEmpty)) after(0, () => this.#leaveIfIdle());
    else if (this.waits.dueAt !== NEVER) {
      const delayMs = Math.min(Math.max(this.waits.dueAt - this.now, SYNC_GAP_MS), limits.taskTimeoutMs);
      after(delayMs, () => void this.track(this.log.save()));
    }
  }

  #leaveIfIdle(): void {
    if (this.#running > 0) return;
    if (this.log.unsentLength > REPORT_LENGTH) return void this.track(this.log.save());
    if (!this.#moveAs) this.state.commit();
    this.leave(this.#moveAs ?? { type: "suspended", wait: this.waits.describe(), signals: this.log.signals });
  }
}
