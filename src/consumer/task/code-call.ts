// One call of a task's `run` or `poke`, within its time limit, and with its steps if it uses any.
import type { TaskContext } from "../../define/definition.ts";
import { NEVER } from "../../engine/kernel/storage/store.ts";
import { withinLimit, type LimitedWait } from "../../engine/kernel/time/time-limit.ts";
import { messageOf } from "../../engine/kernel/values/thrown.ts";
import { Pass } from "../steps/pass.ts";
import type { StepLog } from "../steps/step-log.ts";
import type { Gate } from "./admission.ts";
import type { Scope } from "./context.ts";
import type { Attempt } from "./failure.ts";

/** A poke has this long, even at or after its sensor's timeout. */
const LAST_LOOK_MS = 30_000;
/** Half of the 30 s that an invocation has by default. */
const INVOCATION_CPU_MS = 15_000;

export class CodeCall {
  /** Made when the code first uses `step` or `state`, or has stored steps. */
  pass: Pass | undefined;
  readonly #attempt: Attempt;
  readonly #scope: Scope;
  readonly #context: TaskContext;
  readonly #gate: Gate | undefined;
  #wait: LimitedWait | undefined;
  #stoppedFor: Error | undefined;

  constructor(attempt: Attempt, scope: Scope, context: TaskContext, gate: Gate | undefined) {
    this.#attempt = attempt;
    this.#scope = scope;
    this.#context = context;
    this.#gate = gate;
  }

  stop(reason: Error): void {
    this.#stoppedFor = reason;
    this.pass?.stop();
    this.#wait?.stop(reason);
  }

  /** Settles as the code does, or gives `undefined` once its pass has left. */
  async run(): Promise<unknown> {
    const { task, lease } = this.#attempt;
    this.#scope.code = this;
    if (lease.steps) await this.openPass().log.load(lease.steps.page);
    if (this.#stoppedFor) throw this.#stoppedFor;
    if (this.pass?.isStopped) return undefined;
    try {
      return await this.#limited(task.run?.(this.#context));
    } finally {
      if (this.pass) await this.#finish(this.pass);
      else this.#scope.code = undefined;
    }
  }

  openPass(): Pass {
    const { invocation, dagId, lease } = this.#attempt;
    return (this.pass ??= new Pass({
      invocation,
      dagId,
      lease,
      context: this.#context,
      isShort: (log) => this.#isShort(log),
      onProgress: () => this.#renew(),
      onLeave: (abort) => {
        this.#wait?.end();
        if (abort)
          this.#scope.controller.abort(Object.assign(new Error("The task has stopped."), { name: "AbortError" }));
      },
    }));
  }

  get #limitMs(): number {
    const { invocation, task, lease } = this.#attempt;
    const now = invocation.runtime.now();
    const untilTimeoutMs = Math.max((lease.timeoutAtMs ?? NEVER) - now, LAST_LOOK_MS);
    return Math.max(0, Math.min(task.spec.timeoutMs, (lease.endsAtMs ?? NEVER) - now, untilTimeoutMs));
  }

  #limited(result: unknown, limitMs?: number): unknown {
    if (typeof result !== "object") return result;
    const { invocation } = this.#attempt;
    return withinLimit(invocation.runtime, result, {
      limitMs: limitMs ?? this.#limitMs,
      what: "The task",
      abort: (reason) => {
        this.pass?.stop();
        this.#scope.controller.abort(reason);
        invocation.giveGrace(result);
      },
      onWait: (wait) => (this.#wait = wait),
    });
  }

  /** The steps that are still running are worth storing, whatever the code has made of the others. */
  async #finish(pass: Pass): Promise<void> {
    try {
      await this.#limited(pass.finish(), Math.min(this.#limitMs, this.#attempt.invocation.timeLeftMs));
    } catch (error) {
      if (!this.#stoppedFor)
        this.#context.log.warn(`A step was still running after the task's code had ended. ${messageOf(error)}`);
    }
    pass.stop();
    await pass.log.whenSaved();
  }

  #renew(): void {
    this.#wait?.renew(Math.min(this.#limitMs, this.#attempt.invocation.timeLeftMs));
    void this.#gate?.renew().then((isHeld) => isHeld || this.pass?.moveOn());
  }

  #isShort({ isWary, hiddenMs }: StepLog): boolean {
    const { invocation, task } = this.#attempt;
    const cpuMs = isWary ? invocation.runtime.now() - invocation.startedAt : invocation.cpuMs + hiddenMs;
    return invocation.tasksLeft === 0 || invocation.timeLeftMs < task.spec.timeoutMs || cpuMs > INVOCATION_CPU_MS;
  }
}
