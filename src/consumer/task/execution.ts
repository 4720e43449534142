// One lease, from `when` through the circuit and the pool to the task's code and its outcome.
import type { Lease, Outcome, Report } from "../../contract/protocol.ts";
import type { DagDefinition, TaskContext } from "../../define/definition.ts";
import { withinLimit } from "../../engine/kernel/time/time-limit.ts";
import { encodeJson } from "../../engine/kernel/values/json.ts";
import type { Invocation } from "../invocation.ts";
import { isNotYet } from "../steps/checks.ts";
import { reportOf, reviewSuccess } from "../steps/pass-report.ts";
import type { Pass } from "../steps/pass.ts";
import { Gate } from "./admission.ts";
import { withArounds } from "./around.ts";
import { CodeCall } from "./code-call.ts";
import { Scope } from "./context.ts";
import { describeError, notYet, onThrow, verdictOf, type Attempt } from "./failure.ts";
import { fitsLease } from "./lease-fit.ts";
import { isSpentBudget } from "./spent-budget.ts";
import type { Workplace } from "./workplace.ts";

/** `when` and a circuit's `key` are meant to be quick. */
const CHECK_TIMEOUT_MS = 30_000;
function success(invocation: Invocation, output: unknown): Outcome {
  try {
    return { type: "success", output: encodeJson(output, "The output") };
  } catch (thrown) {
    // It would come out the same on every try.
    const error = { ...describeError(invocation, thrown), name: "OutputError" };
    return { type: "error", error, decision: { action: "fail", countsAsFailure: false } };
  }
}

export class Execution {
  readonly lease: Lease;
  readonly #place: Workplace;
  readonly #report: Report;
  readonly #closed: ReadonlyMap<string, number> | undefined;
  #scope: Scope | undefined;
  #underWay: { stop(reason: Error): void } | undefined;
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
    this.#underWay?.stop(Object.assign(new Error(why), { name: "AbortError" }));
  }

  /** Never rejects. */
  async run(): Promise<Report> {
    const { invocation, dagId } = this.#place;
    const dag = invocation.definitions.dags.get(dagId);
    const task = dag?.tasks.get(this.lease.taskId);
    let outcome: Outcome = { type: "postponed", cause: "undefined" };
    if (dag && task && fitsLease(dag, task, this.lease)) {
      const scope = (this.#scope = new Scope(this.#place, dag, this.lease));
      try {
        outcome = await this.#checkAndCall({ invocation, dagId, task, lease: this.lease }, dag, scope);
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

  #limited(what: string, result: unknown): unknown {
    if (typeof result !== "object") return result;
    const { invocation } = this.#place;
    return withinLimit(invocation.runtime, result, {
      limitMs: CHECK_TIMEOUT_MS,
      what,
      abort: (reason) => {
        this.#scope?.controller.abort(reason);
        invocation.giveGrace(result);
      },
      onWait: (wait) => (this.#underWay = wait),
    });
  }

  async #checkAndCall(attempt: Attempt, dag: DagDefinition, scope: Scope): Promise<Outcome> {
    const { invocation, task, lease } = attempt;
    const { spec } = task;
    const context = scope.context();
    const asksWhen = task.when && lease.mapIndex < 0 && !lease.whenHeld;
    if (asksWhen && !(await this.#limited("`when`", task.when?.(context)))) {
      return { type: "skipped", note: "Its condition `when` was false." };
    }
    if (lease.whenOnly) return { type: "proceed" };
    const gate =
      spec.circuit || spec.pool !== undefined ? new Gate(attempt, this.#place.guards, this.#report) : undefined;
    const stopped = gate && (await this.#passGuards(gate, context));
    if (stopped || this.abandoned) return stopped ?? { type: "abandoned" };

    if (asksWhen) this.#report.whenHeld = true;
    const now = (this.#report.startedAtMs = invocation.runtime.now());
    if (spec.kind === "sensor") lease.timeoutAtMs ??= now + (spec.waitMs ?? 0);
    const call = (this.#underWay = new CodeCall(attempt, scope, context, gate));
    let output: unknown;
    try {
      output = await withArounds(invocation, dag, context, call);
    } catch (thrown) {
      if (scope.misread) throw thrown;
      if (this.abandoned) return { type: "abandoned" };
      if (!call.pass?.leftWith) return this.#onThrow(attempt, context, thrown, call.pass);
    }
    const outcome =
      call.pass?.leftWith ??
      (spec.kind === "sensor" && isNotYet(output) ? await notYet(attempt) : success(invocation, output));
    // Code that has caught what it could not read must not commit its state.
    return call.pass && !scope.misread ? this.#endPass(call.pass, outcome) : outcome;
  }

  async #passGuards(gate: Gate, context: TaskContext): Promise<Outcome | undefined> {
    const limited = (what: string, result: unknown): unknown => this.#limited(what, result);
    const stopped = await gate.passCircuit(context, limited, this.#closed);
    return stopped || this.abandoned ? stopped : gate.passPool(context, limited);
  }

  #endPass(pass: Pass, outcome: Outcome): Outcome {
    if (outcome.type === "success") {
      pass.state.commit();
      outcome.degraded = reviewSuccess(pass);
    }
    this.#report.pass = reportOf(pass);
    return outcome;
  }

  async #onThrow(attempt: Attempt, context: TaskContext, thrown: unknown, pass?: Pass): Promise<Outcome> {
    const reached = pass ? (this.#report.pass = reportOf(pass, { thrown })).reached : 0;
    if (reached > (this.lease.steps?.reached ?? 0)) {
      // The object renews its patience in the same way.
      this.lease.reschedules = this.lease.firstRescheduleMs = undefined;
      context.rescheduleCount = 0;
    }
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
}
