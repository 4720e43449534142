// From what a task threw, or a sensor's "not yet", to an outcome.
import type { Decision } from "../../contract/decision.ts";
import type { RescheduleAnswer, RescheduleRequest } from "../../contract/guard-protocol.ts";
import type { Lease, Outcome } from "../../contract/protocol.ts";
import type { ErrorView } from "../../contract/views/common.ts";
import type { TaskContext, TaskDefinition } from "../../define/definition.ts";
import { FailError, SkipError } from "../../define/errors.ts";
import { judgeReschedule } from "../../engine/guard/reschedule.ts";
import { taskObjectName } from "../../engine/kernel/names.ts";
import { NEVER } from "../../engine/kernel/storage/store.ts";
import { backoffMs } from "../../engine/kernel/time/backoff.ts";
import { clip, iso } from "../../engine/kernel/values/text.ts";
import { describeThrown, formatThrown, isInstance } from "../../engine/kernel/values/thrown.ts";
import { GUARD_RETRY_DELAYS_MS } from "../guards.ts";
import type { Invocation } from "../invocation.ts";

export interface Attempt {
  invocation: Invocation;
  dagId: string;
  task: TaskDefinition;
  lease: Lease;
}

export const describeError = ({ mask }: Invocation, error: unknown): ErrorView => describeThrown(error, mask);

type Wish = Pick<RescheduleRequest, "source" | "committedCount" | "delayMs"> & Partial<RescheduleRequest>;

async function askForReschedule({ invocation, dagId, lease }: Attempt, wish: Wish): Promise<RescheduleAnswer> {
  const { run, taskId, mapIndex, token, tryNumber, clears = 0 } = lease;
  const endsAtMs = Math.min(lease.endsAtMs ?? NEVER, lease.timeoutAtMs ?? NEVER);
  const request = { dagId, runId: run.runId, taskId, mapIndex, token, tryNumber, clears, endsAtMs, ...wish };
  const name = taskObjectName(dagId, taskId);
  try {
    return await invocation.withRetries(GUARD_RETRY_DELAYS_MS, () =>
      invocation.runtime.callTask(name, "reschedule", request),
    );
  } catch (error) {
    // The bound holds all the same, and the DagObject's backstop ends the delay.
    invocation.logFailure("reschedule_failed", error, { object: name });
    return judgeReschedule(request, invocation.runtime.now());
  }
}

export async function notYet(attempt: Attempt): Promise<Outcome> {
  const { poke, retry } = attempt.task.spec;
  const committedCount = attempt.lease.pokes ?? 0;
  const answer = await askForReschedule(attempt, {
    source: "sensor",
    committedCount,
    delayMs: backoffMs(poke ?? retry, committedCount),
  });
  if ("limit" in answer) throw new Error("A poke has no bound but the sensor's timeout.");
  return { type: "rescheduled", grant: answer.grant, decision: { action: "reschedule" } };
}

/** The outcome of the two errors that never reach a retry policy. */
export function verdictOf(invocation: Invocation, thrown: unknown): Outcome | undefined {
  if (isInstance(thrown, SkipError))
    return { type: "skipped", note: describeError(invocation, thrown).message || "The task skipped itself." };
  if (!isInstance(thrown, FailError)) return undefined;
  return {
    type: "error",
    error: describeError(invocation, thrown),
    decision: { action: "fail", countsAsFailure: thrown.countsAsFailure },
  };
}

async function decide({ invocation, task }: Attempt, context: TaskContext, error: unknown): Promise<Decision> {
  if (!task.decide) return { action: "default" };
  const { runtime, mask } = invocation;
  const decision = await task.decide({ ...context, error, now: new Date(runtime.now()), mask }, (delayMs, fire) =>
    runtime.setTimer(delayMs, fire),
  );
  return decision.reason === undefined ? decision : { ...decision, reason: clip(mask(decision.reason)) };
}

async function outcomeOf(attempt: Attempt, context: TaskContext, thrown: unknown): Promise<Outcome> {
  const { invocation, task, lease } = attempt;
  const verdict = verdictOf(invocation, thrown);
  if (verdict) return verdict;
  const error = describeError(invocation, thrown);
  const decision = await decide(attempt, context, thrown);
  if (decision.action !== "reschedule") return { type: "error", error, decision };

  const answer = await askForReschedule(attempt, {
    source: "policy",
    committedCount: lease.reschedules ?? 0,
    firstAtMs: lease.firstRescheduleMs,
    delayMs: decision.delayMs ?? task.spec.retry.delayMs,
    maxReschedules: decision.maxReschedules,
    timeoutMs: decision.rescheduleTimeoutMs,
  });
  if ("grant" in answer) return { type: "rescheduled", grant: answer.grant, decision, error };
  const reason = clip(
    `Reschedule limit reached (${answer.limit})${decision.reason === undefined ? "" : `: ${decision.reason}`}`,
  );
  return { type: "error", error, decision: { action: "default", reason, countsAsFailure: decision.countsAsFailure } };
}

/** The frame from which a stack is Bide's own. */
const OWN_FRAMES = /\n +at [^\n]*CodeCall\.run.*(?:\n +at .*)*/g;

export async function onThrow(attempt: Attempt, context: TaskContext, thrown: unknown): Promise<Outcome> {
  const outcome = await outcomeOf(attempt, context, thrown);
  if (outcome.type === "error") context.log.error(formatThrown(thrown).replaceAll(OWN_FRAMES, ""));
  if (outcome.type === "rescheduled") {
    context.log.info(
      `Rescheduled until ${iso(outcome.grant.wakeAtMs)}. ${outcome.error?.name}: ${outcome.error?.message}`,
    );
  }
  return outcome;
}
