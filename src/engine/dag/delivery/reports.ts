// What a consumer's report does to its instance.
import type { Outcome, Report } from "../../../contract/protocol.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { backoffMs } from "../../kernel/time/backoff.ts";
import { iso, isoOrNull } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import type { Instance } from "../model/run.ts";
import { openJournal, outdateSteps } from "../steps/forget.ts";
import { applyPass } from "../steps/save.ts";
import { carryOut } from "../tasks/activation.ts";
import { block, finish, giveUp, type End } from "../tasks/endings.ts";
import { noteUrls } from "../tasks/events.ts";
import { addCallback } from "../tasks/follow-ups.ts";
import { renewOwnKey } from "../tasks/item-keys.ts";
import { beginWait, enqueue } from "../tasks/move.ts";
import { closeTry, recordReschedule } from "../tasks/try-records.ts";
import { notDefined } from "../tasks/wiring.ts";
import { pastDeadline, timedOut } from "../waits/timeouts.ts";
import { waitsForGuard } from "../waits/wake.ts";
import { leased } from "./leased.ts";
import { notifyGuards, onStaleReport, type Verdict } from "./report-notices.ts";

/** Longer than a deploy takes to reach every object and invocation. */
const DEPLOY_SPREAD_MS = 15 * 60_000;

type Of<Type extends Outcome["type"]> = Extract<Outcome, { type: Type }>;

/** Ends an instance that would otherwise go on past its deadline, or past a sensor's timeout. Returns whether it did. */
function endIfOutOfTime(dag: Dag, instance: Instance): boolean {
  const { deadlineAt, timeoutAt } = instance;
  if (dag.now < Math.min(deadlineAt, timeoutAt)) return false;
  if (deadlineAt < timeoutAt) giveUp(dag, instance, pastDeadline(instance));
  else finish(dag, instance, "report", timedOut(instance));
  return true;
}

function startOver(dag: Dag, instance: Instance, fresh: boolean): void {
  openJournal(dag, instance);
  outdateSteps(dag, instance);
  if (fresh) renewOwnKey(dag, instance);
}

function onError(dag: Dag, instance: Instance, { error, decision, startsOver }: Of<"error">): Verdict {
  const { spec, tries, deadlineAt, timeoutAt } = instance;
  tries.error = error;
  tries.retryReason = decision.reason;
  // A sensor's timeout says that the awaited thing did not come, not that its service is down.
  if (endIfOutOfTime(dag, instance)) return dag.now >= timeoutAt ? "failedTry" : "failure";
  if (decision.action === "fail" || !spec || tries.retriesUsed >= spec.retries) {
    finish(dag, instance, "report", { state: "failed" });
    if (startsOver) outdateSteps(dag, instance);
    return "failure";
  }
  const asked = decision.action === "retry" ? decision.delayMs : undefined;
  const until = Math.min(dag.now + (asked ?? backoffMs(spec.retry, tries.retriesUsed)), deadlineAt, timeoutAt);
  addCallback(dag, instance, "onRetry");
  closeTry(dag, instance, "failed");
  if (startsOver || decision.fresh) startOver(dag, instance, decision.fresh === true);
  beginWait(dag, instance, "retry", { until });
  // When the deadline leaves no time for another try, this error is the instance's last.
  return until < deadlineAt ? "failedTry" : "failure";
}

function onRescheduled(
  dag: Dag,
  instance: Instance,
  { grant, decision, error }: Of<"rescheduled">,
  report: Report,
): void {
  const { tries } = instance;
  const isPoke = grant.source === "sensor";
  if (isPoke) tries.pokes = grant.count;
  tries.error = error;
  tries.retryReason = decision.reason;
  // The poke that began at a sensor's timeout was its last look.
  if ((report.startedAtMs ?? 0) >= instance.timeoutAt && endIfOutOfTime(dag, instance)) return;
  if (!isPoke) {
    tries.reschedules = grant.count;
    tries.firstRescheduleAt ??= grant.atMs;
  }
  recordReschedule(dag, instance, report.token, {
    source: grant.source,
    count: grant.count,
    reason: decision.reason ?? null,
    startedAt: iso(report.startedAtMs ?? dag.now),
    rescheduledAt: iso(grant.atMs),
    wakeAt: iso(grant.wakeAtMs),
    maxReschedules: decision.maxReschedules ?? null,
    timeoutAt: isoOrNull(isPoke ? instance.timeoutAt : grant.timeoutAtMs),
  });
  if (decision.fresh) startOver(dag, instance, true);
  instance.guards = { token: report.token };
  beginWait(dag, instance, isPoke ? "sensor" : "reschedule", grant);
}

function onSuspended(dag: Dag, instance: Instance, { wait, signals }: Of<"suspended">): void {
  instance.tries.error = instance.tries.retryReason = undefined;
  // An answer came while the pass was ending.
  if (signals !== instance.steps?.signals) return enqueue(dag, instance);
  // A sensor's pass at its timeout was its last look.
  if (!endIfOutOfTime(dag, instance)) beginWait(dag, instance, wait.kind === "call" ? "run" : wait.kind, wait);
}

function onParked(dag: Dag, instance: Instance, parking: Of<"parked">, { token, circuit: pass }: Report): void {
  const { tries, lease } = instance;
  const { on, name, reason, untilMs } = parking;
  // A probe keeps its turn while it waits for a slot. Otherwise two instances could swap turn and slot for ever.
  instance.guards =
    on === "pool" ? { token, pool: name, circuit: pass?.probe ? pass.name : undefined } : { token, circuit: name };
  if (on === "circuit") tries.firstParkedAt ??= dag.now;
  beginWait(dag, instance, on, parking);
  dag.backstops.ensure(name);
  if (on !== "circuit") return;
  recordReschedule(dag, instance, token, {
    source: "circuit",
    count: ++tries.parks,
    reason,
    startedAt: iso(lease?.claimedAt ?? dag.now),
    rescheduledAt: iso(dag.now),
    wakeAt: isoOrNull(untilMs),
    maxReschedules: null,
    timeoutAt: isoOrNull(instance.wait?.givesUpAt),
  });
}

function onPostponed(dag: Dag, instance: Instance, { cause }: Of<"postponed">): void {
  if (cause === "steps") return beginWait(dag, instance, "postponed", { reason: "Its steps could not be stored." });
  if (cause === "unreachable")
    return beginWait(dag, instance, "postponed", { reason: "Its circuit or pool did not answer." });
  if (dag.now - (instance.tries.postponedSince ??= dag.now) >= DEPLOY_SPREAD_MS)
    return giveUp(dag, instance, notDefined(dag, instance));
  beginWait(dag, instance, "postponed", { reason: "The Worker that got it has another version of this task." });
}

function onCircuitOpen(dag: Dag, instance: Instance, { name, note, action }: Of<"circuitOpen">): void {
  const end: End =
    action === "skip"
      ? { state: "skipped", skippedBy: name }
      : { state: "failed", error: { name: "CircuitOpenError", message: note } };
  finish(dag, instance, "report", { ...end, note, outage: true });
}

function applyOutcome(dag: Dag, instance: Instance, report: Report): Verdict {
  const { outcome } = report;
  switch (outcome.type) {
    case "success":
      instance.tries.error = instance.tries.retryReason = undefined;
      finish(dag, instance, "report", {
        state: "success",
        output: dag.values.storeOutput(instance.run, outcome.output),
        note: outcome.degraded,
        degraded: outcome.degraded === undefined ? undefined : true,
      });
      return "success";
    case "error": {
      const verdict = onError(dag, instance, outcome);
      return outcome.decision.countsAsFailure === false ? undefined : verdict;
    }
    case "misread":
      block(dag, instance, outcome.error);
      break;
    case "skipped":
      finish(dag, instance, "report", { state: "skipped", note: outcome.note });
      break;
    case "circuitOpen":
      onCircuitOpen(dag, instance, outcome);
      break;
    case "rescheduled":
      onRescheduled(dag, instance, outcome, report);
      break;
    case "suspended":
      onSuspended(dag, instance, outcome);
      break;
    case "parked":
      onParked(dag, instance, outcome, report);
      break;
    case "postponed":
      onPostponed(dag, instance, outcome);
      break;
    case "proceed":
      carryOut(dag, instance);
      break;
    case "crowded":
      instance.tries.wasCrowded = true;
      instance.tries.redeliveries++;
      enqueue(dag, instance);
      break;
    case "moved":
    case "returned":
    case "abandoned":
      enqueue(dag, instance);
      break;
  }
  return undefined;
}

function noteStart({ tries, times, shape, spec }: Instance, startedAt: number): void {
  tries.open(startedAt);
  tries.losses = 0;
  tries.firstParkedAt = tries.postponedSince = tries.wasCrowded = undefined;
  if (shape.kind === "sensor" && times?.timeoutAt === NEVER) times.timeoutAt = startedAt + (spec?.waitMs ?? 0);
}

export function applyReport(dag: Dag, report: Report): void {
  const instance = leased(dag, report);
  if (!instance) return onStaleReport(dag, report);
  const { lease, guards: held } = dag.runs.edit(instance);
  if (report.outcome.type === "returned") return enqueue(dag, instance);

  instance.guards = undefined;
  if (report.whenHeld) instance.tries.whenHeld = true;
  if (report.urlsFor) noteUrls(dag, instance, report.urlsFor);
  if (report.startedAtMs !== undefined) noteStart(instance, report.startedAtMs);
  if (report.pass) report.outcome = applyPass(dag, instance, report.pass, report.outcome);
  const verdict = applyOutcome(dag, instance, report);
  if (held ?? report.circuit ?? report.pool) notifyGuards(dag, instance, report, held, verdict);
  if (lease?.woken && waitsForGuard(instance)) enqueue(dag, instance);
}
