// What a consumer's report does to its instance.
import { backoffMs } from "../../engine/kernel/time/backoff.ts";
import type { Decision } from "../../contract/decision.ts";
import type { Outcome, Report } from "../../contract/protocol.ts";
import { NEVER } from "../../engine/kernel/store.ts";
import { iso, isoOrNull } from "../../engine/kernel/values/text.ts";
import type { ErrorView } from "../../contract/views/common.ts";
import type { RescheduleView } from "../../contract/views/instance.ts";
import { carryOut, enqueue, failUndefined } from "./activation.ts";
import { addCallback, finish } from "./endings.ts";
import { noteUrls } from "./events.ts";
import type { Instance } from "./instance.ts";
import { channels } from "./keys.ts";
import { ensureBackstop } from "./notices.ts";
import { notifyGuards, onStaleReport, type Verdict } from "./report-notices.ts";
import type { DagState } from "./state.ts";
import { expire } from "./timers.ts";
import { move, wait } from "./transition.ts";
import { closeTry, openTry, ownerOf } from "./tries.ts";
import { writeOutput } from "./values.ts";

/** The TaskObject's alarm ends a reschedule. The DagObject does, this much later, if that never comes. */
const WAKE_BACKSTOP_MS = 15_000;
const POSTPONE_MS = 5_000;
/** Longer than a deploy takes to reach every object and invocation. */
const DEPLOY_SPREAD_MS = 15 * 60_000;

type Of<Type extends Outcome["type"]> = Extract<Outcome, { type: Type }>;

/** The instance, if this token is its lease. A run with a lease is always in memory. */
export function leased(
  state: DagState,
  { runId, taskId, mapIndex, token }: Omit<Report, "outcome">,
): Instance | undefined {
  const instance = state.runs.get(runId)?.find(taskId, mapIndex);
  return instance?.token === token && instance.isLeased ? instance : undefined;
}

function recordReschedule(state: DagState, instance: Instance, view: Omit<RescheduleView, "tryNumber">): void {
  const { token = 0, tryNumber } = instance;
  state.outbox.add({ kind: "reschedule", ...ownerOf(state, instance), token, view: { tryNumber, ...view } });
}

function onError(state: DagState, instance: Instance, error: ErrorView, decision: Decision): Verdict {
  const { spec } = instance;
  Object.assign(instance, { error, retryReason: decision.reason });
  const retriesUsed = instance.tryNumber - 1 - (instance.triesBeforeClear ?? 0);
  let verdict: Verdict = "failure";

  if (state.now >= instance.endsAt) {
    // A sensor's timeout says that the awaited thing did not come, not that its service is down.
    if (state.now >= (instance.timeoutAt ?? NEVER)) verdict = "failedTry";
    move(state, instance, "pending");
    expire(state, instance);
  } else if (decision.action === "fail" || !spec || retriesUsed >= spec.retries) {
    finish(state, instance, "failed");
  } else {
    const asked = decision.action === "retry" ? decision.delayMs : undefined;
    const until = Math.min(state.now + (asked ?? backoffMs(spec.retry, retriesUsed)), instance.endsAt);
    // When the deadline leaves no time for another try, this error is the instance's last.
    if (until < (instance.deadlineAt ?? NEVER)) verdict = "failedTry";
    addCallback(state, instance, "onRetry");
    closeTry(state, instance, "failed");
    move(state, instance, "up_for_retry", { dueAt: until, wait: { kind: "retry", since: state.now, until } });
  }
  return decision.countsAsFailure === false ? undefined : verdict;
}

function onRescheduled(
  state: DagState,
  instance: Instance,
  { grant, decision, error }: Of<"rescheduled">,
  startedAt: number,
): void {
  const isPoke = grant.source === "sensor";
  if (isPoke) instance.pokes = grant.count;
  else {
    instance.reschedules = grant.count;
    instance.firstRescheduleAt ??= grant.atMs;
  }
  Object.assign(instance, { error, retryReason: decision.reason });
  const givesUpAt = isPoke ? instance.timeoutAt : grant.timeoutAtMs;
  recordReschedule(state, instance, {
    source: grant.source,
    count: grant.count,
    reason: decision.reason ?? null,
    startedAt: iso(startedAt),
    rescheduledAt: iso(grant.atMs),
    wakeAt: iso(grant.wakeAtMs),
    maxReschedules: decision.maxReschedules ?? null,
    timeoutAt: isoOrNull(givesUpAt),
  });
  const until = grant.wakeAtMs;
  move(state, instance, "up_for_reschedule", {
    dueAt: until + WAKE_BACKSTOP_MS,
    wait: {
      kind: isPoke ? "sensor" : "reschedule",
      since: instance.firstRescheduleAt ?? instance.startedAt ?? state.now,
      until,
      givesUpAt,
    },
  });
}

function onParked(state: DagState, instance: Instance, { on, name, reason, untilMs }: Of<"parked">): void {
  let givesUpAt: number | undefined;
  if (on === "circuit") {
    instance.firstParkedAt ??= state.now;
    instance.parks = (instance.parks ?? 0) + 1;
    givesUpAt = instance.firstParkedAt + (instance.spec?.circuit?.maxWaitMs ?? 0);
    recordReschedule(state, instance, {
      source: "circuit",
      count: instance.parks,
      reason,
      startedAt: iso(instance.claimedAt ?? state.now),
      rescheduledAt: iso(state.now),
      wakeAt: isoOrNull(untilMs),
      maxReschedules: null,
      timeoutAt: iso(givesUpAt),
    });
  }
  instance[on] = name;
  wait(state, instance, { kind: on, reason, until: untilMs, givesUpAt, channel: channels.guard(name) }, givesUpAt);
  ensureBackstop(state, name);
}

function onPostponed(state: DagState, instance: Instance, { cause }: Of<"postponed">): void {
  if (cause === "undefined" && state.now - (instance.postponedSince ??= state.now) >= DEPLOY_SPREAD_MS) {
    move(state, instance, "pending");
    return failUndefined(state, instance);
  }
  const until = state.now + POSTPONE_MS;
  const reason =
    cause === "undefined"
      ? "The Worker that got it has another version of this task."
      : "Its circuit or pool did not answer.";
  wait(state, instance, { kind: "worker", reason, until }, until);
}

function applyOutcome(state: DagState, instance: Instance, { outcome, startedAtMs }: Report): Verdict {
  switch (outcome.type) {
    case "success":
      writeOutput(state, instance, outcome.output);
      instance.error = instance.retryReason = undefined;
      finish(state, instance, "success");
      return "success";
    case "error":
      return onError(state, instance, outcome.error, outcome.decision);
    case "misread":
      finish(state, instance, "failed", { error: outcome.error, ruledOut: true });
      break;
    case "skipped":
      finish(state, instance, "skipped", { note: outcome.note });
      break;
    case "circuitOpen": {
      const { name, note } = outcome;
      if (outcome.action === "skip") finish(state, instance, "skipped", { note, outage: true, skippedBy: name });
      else
        finish(state, instance, "failed", { note, outage: true, error: { name: "CircuitOpenError", message: note } });
      break;
    }
    case "rescheduled":
      onRescheduled(state, instance, outcome, startedAtMs ?? state.now);
      break;
    case "parked":
      onParked(state, instance, outcome);
      break;
    case "postponed":
      onPostponed(state, instance, outcome);
      break;
    case "proceed":
      move(state, instance, "pending");
      carryOut(state, instance);
      break;
    case "returned":
    case "abandoned":
      enqueue(state, instance);
  }
  return undefined;
}

export function applyReport(state: DagState, report: Report): void {
  const instance = leased(state, report);
  if (!instance) return onStaleReport(state, report);
  const { woken, circuit, pool } = instance;
  instance.woken = undefined;
  if (report.outcome.type === "returned") return enqueue(state, instance);

  instance.circuit = instance.pool = undefined;
  instance.whenHeld ??= report.whenHeld;
  if (report.urlsFor) noteUrls(state, instance, report.urlsFor);
  if (report.startedAtMs !== undefined) {
    openTry(instance, report.startedAtMs);
    instance.losses = instance.firstParkedAt = instance.postponedSince = undefined;
    if (instance.shape.kind === "sensor") instance.timeoutAt ??= report.startedAtMs + (instance.spec?.waitMs ?? 0);
  }
  const verdict = applyOutcome(state, instance, report);
  if (report.circuit || (report.pool ?? circuit ?? pool) !== undefined) {
    notifyGuards(state, instance, report, { circuit, pool }, verdict);
  }
  if (woken && isParked(instance)) enqueue(state, instance);
}

/** It waits for a TaskObject's wake-up. */
export const isParked = ({ state, wait: on }: Instance): boolean =>
  state === "up_for_reschedule" || on?.kind === "circuit" || on?.kind === "pool";
