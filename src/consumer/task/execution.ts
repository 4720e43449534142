// One lease, from `when` through the circuit and the pool to the task's code and its outcome.
import { limits } from "../../contract/limits.ts";
import type { Admission, GuardRequest, InstanceAddress, Lease, Outcome, Report } from "../../contract/protocol.ts";
import type { TaskContext, TaskDefinition } from "../../define/definition.ts";
import { FailError } from "../../define/errors.ts";
import { circuitObjectName, poolObjectName } from "../../engine/kernel/names.ts";
import { NEVER } from "../../engine/kernel/storage/store.ts";
import { withinLimit } from "../../engine/kernel/time/time-limit.ts";
import { encodeJson } from "../../engine/kernel/values/json.ts";
import { formatValue } from "../../engine/kernel/values/thrown.ts";
import { Scope } from "./context.ts";
import { describeError, notYet, onThrow, verdictOf, type Attempt } from "./failure.ts";
import type { Guards } from "../guards.ts";
import type { Invocation } from "../invocation.ts";
import { fitsLease } from "./lease-fit.ts";
import { isSpentBudget } from "./spent-budget.ts";
import type { TaskLog } from "./task-log.ts";

/** `when` and a circuit's `key` are meant to be quick. */
const CHECK_TIMEOUT_MS = 30_000;
/** A slot or a probe's turn outlasts the task's timeout by this and a lease, which covers its policy and its report. */
const HOLD_MARGIN_MS = 60_000;

/** A poke has this long, even at or after its sensor's timeout. */
const LAST_LOOK_MS = 30_000;

export interface Workplace {
  invocation: Invocation;
  dagId: string;
  guards: Guards;
  unsentLogs: Set<TaskLog>;
}

export const addressOf = ({ run, taskId, mapIndex, token }: Lease): InstanceAddress => ({
  runId: run.runId,
  taskId,
  mapIndex,
  token,
});

export class Execution {
  readonly lease: Lease;
  readonly #place: Workplace;
  readonly #report: Report;
  readonly #closed: ReadonlyMap<string, number> | undefined;
  #scope: Scope | undefined;
  #stop: ((reason: Error) => void) | undefined;
  abandoned = false;

  constructor(place: Workplace, lease: Lease, closed: ReadonlyMap<string, number> | undefined) {
    this.#place = place;
    this.#closed = closed;
    this.lease = lease;
    const { run, taskId, mapIndex, token } = lease;
    this.#report = { runId: run.runId, taskId, mapIndex, token, outcome: { type: "abandoned" } };
  }

  /** For a lease that is gone: the task sees its signal abort, and its result will not count. */
  abandon(why: string): void {
    this.abandoned = true;
    this.#stop?.(Object.assign(new Error(why), { name: "AbortError" }));
  }

  /** Never rejects. */
  async run(): Promise<Report> {
    const { invocation, dagId, unsentLogs } = this.#place;
    const dag = invocation.definitions.dags.get(dagId);
    const task = dag?.tasks.get(this.lease.taskId);
    let outcome: Outcome = { type: "postponed", cause: "undefined" };
    if (dag && task && fitsLease(dag, task, this.lease)) {
      const scope = (this.#scope = new Scope(invocation, dag, this.lease, unsentLogs));
      try {
        outcome = await this.#checkAndCall({ invocation, dagId, task, lease: this.lease }, scope.context());
      } catch (thrown) {
        // Its params, `when` or `key` failed, which says nothing about the service behind the task.
        scope.log.error(thrown);
        this.#report.startedAtMs ??= invocation.runtime.now();
        const error = describeError(invocation, thrown);
        outcome = verdictOf(invocation, thrown) ?? {
          type: "error",
          error,
          decision: { action: "default", countsAsFailure: false },
        };
      }
      if (scope.misread) outcome = { type: "misread", error: scope.misread };
      if (this.#report.startedAtMs !== undefined)
        this.#report.waitMs = invocation.runtime.now() - this.#report.startedAtMs;
      if (scope.urlsFor) this.#report.urlsFor = [...scope.urlsFor];
    }
    if (!this.abandoned) this.#report.outcome = outcome;
    return this.#report;
  }

  #limited(what: string, limitMs: number, result: unknown): unknown {
    if (typeof result !== "object") return result;
    const { invocation } = this.#place;
    return withinLimit(invocation.runtime, result, {
      limitMs,
      what,
      abort: (reason) => {
        this.#scope?.controller.abort(reason);
        invocation.giveGrace(result);
      },
      onWait: (stop) => (this.#stop = stop),
    });
  }

  async #checkAndCall(attempt: Attempt, context: TaskContext): Promise<Outcome> {
    const { invocation, task, lease } = attempt;
    const { spec } = task;
    const asksWhen = task.when && lease.mapIndex < 0 && !lease.whenHeld;
    if (asksWhen && !(await this.#limited("`when`", CHECK_TIMEOUT_MS, task.when?.(context)))) {
      return { type: "skipped", note: "Its condition `when` was false." };
    }
    if (lease.whenOnly) return { type: "proceed" };
    const stopped = spec.circuit || spec.pool !== undefined ? await this.#passGuards(task, context) : undefined;
    if (stopped || this.abandoned) return stopped ?? { type: "abandoned" };

    if (asksWhen) this.#report.whenHeld = true;
    const now = (this.#report.startedAtMs = invocation.runtime.now());
    if (spec.kind === "sensor") lease.timeoutAtMs ??= now + (spec.waitMs ?? 0);
    const untilTimeoutMs = Math.max((lease.timeoutAtMs ?? NEVER) - now, LAST_LOOK_MS);
    const limitMs = Math.max(0, Math.min(spec.timeoutMs, (lease.endsAtMs ?? NEVER) - now, untilTimeoutMs));
    let output: unknown;
    try {
      output = await this.#limited("The task", limitMs, task.run?.(context));
    } catch (thrown) {
      if (this.#scope?.misread) throw thrown;
      return this.abandoned ? { type: "abandoned" } : this.#onThrow(attempt, context, thrown);
    }
    if (spec.kind === "sensor" && (output === false || output === undefined)) return notYet(attempt);
    try {
      return { type: "success", output: encodeJson(output, "The output") };
    } catch (thrown) {
      // It would come out the same on every try.
      const error = { ...describeError(invocation, thrown), name: "OutputError" };
      return { type: "error", error, decision: { action: "fail", countsAsFailure: false } };
    }
  }

  async #onThrow(attempt: Attempt, context: TaskContext, thrown: unknown): Promise<Outcome> {
    if (!isSpentBudget(thrown)) return onThrow(attempt, context, thrown);
    const { invocation } = attempt;
    invocation.isSpent = true;
    if (invocation.tasks > 1) {
      context.log.warn("Its invocation had run out of subrequests or queries. It runs again, by itself.");
      return { type: "crowded" };
    }
    const outcome = await onThrow(attempt, context, thrown);
    return outcome.type === "error" ? { ...outcome, spentBudget: true } : outcome;
  }

  async #splitKey(task: TaskDefinition, context: TaskContext): Promise<string> {
    const key = await this.#limited("The circuit's `key`", CHECK_TIMEOUT_MS, task.circuitKey?.(context));
    const text = typeof key === "number" ? String(key) : key;
    if (typeof text === "string" && text !== "" && text.length <= limits.keyLength) return text.toWellFormed();
    const isLong = typeof text === "string" && text.length > limits.keyLength;
    const got = isLong ? `has ${text.length} characters` : `is: ${formatValue(key)}`;
    throw new FailError(`The circuit's key must be a text of 1 to ${limits.keyLength} characters, but it ${got}`);
  }

  /** Returns the outcome if the task may not start. */
  async #passGuards(task: TaskDefinition, context: TaskContext): Promise<Outcome | undefined> {
    const { invocation, dagId, guards } = this.#place;
    const { circuit, pool, priority, timeoutMs, id } = task.spec;
    const holdMs = timeoutMs + HOLD_MARGIN_MS + invocation.leaseMs;
    const { readyAtMs, backfill } = this.lease;
    const request = { ...addressOf(this.lease), readyAtMs, backfill, priority, holdMs };
    const ask = (name: string, settings: Pick<GuardRequest, "circuit" | "pool">): Promise<Admission | undefined> =>
      guards.admit(name, settings, request).catch((error: unknown) => {
        invocation.logFailure("guard_failed", error, { object: name });
        return undefined;
      });
    const stoppedBy = (on: "circuit" | "pool", name: string, answer: Admission | undefined): Outcome => {
      if (answer?.type === "park") return { type: "parked", on, name, reason: answer.reason, untilMs: answer.untilMs };
      if (answer?.type === "refuse") return { type: "circuitOpen", name, action: answer.action, note: answer.note };
      return { type: "postponed", cause: "unreachable" };
    };

    if (circuit) {
      const name = circuitObjectName(
        dagId,
        id,
        circuit,
        circuit.split ? await this.#splitKey(task, context) : undefined,
      );
      // A `when` may have taken its time.
      const epoch = task.when ? undefined : this.#closed?.get(name);
      const answer: Admission | undefined =
        epoch === undefined ? await ask(name, { circuit }) : { type: "pass", epoch, probe: false };
      if (answer?.type !== "pass") return stoppedBy("circuit", name, answer);
      this.#report.circuit = { name, epoch: answer.epoch, probe: answer.probe };
    }
    if (pool === undefined || this.abandoned) return undefined;
    const name = (this.#report.pool = poolObjectName(pool));
    const answer = await ask(name, { pool: invocation.pool(pool) });
    if (answer?.type !== "pass") return stoppedBy("pool", name, answer);
    this.#report.handsOver = answer.ownAreNext;
    return undefined;
  }
}
