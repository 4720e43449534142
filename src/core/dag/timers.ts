// What happens to runs and instances when their time comes.
import { formatDuration } from "../../engine/kernel/time/duration.ts";
import { isTaskFinished } from "../../contract/states.ts";
import { dueRange, firstTime, NEVER } from "../../engine/kernel/store.ts";
import { enqueue } from "./activation.ts";
import { raise } from "./alerts.ts";
import { fail, finish, forgetRevoked, interrupt } from "./endings.ts";
import type { Instance } from "./instance.ts";
import { prefixes } from "./keys.ts";
import { LOSSES_BEFORE_ALONE } from "./lane.ts";
import { releaseGuards } from "./notices.ts";
import { hasRoom, wakeRunById } from "./residency.ts";
import { stopRun } from "./run-ending.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { move, touchHeader, watchTimer } from "./transition.ts";
import { openTry } from "./tries.ts";

const LOSSES_WHILE_ALONE = 3;
const WAKES_PER_COMMIT = 500;

/** Ends an instance whose deadline or timeout has come. Neither is retried. */
export function expire(state: DagState, instance: Instance): void {
  const { spec, error } = instance;
  const last = error ? ` The last error was ${error.name}: ${error.message}` : "";
  if ((instance.deadlineAt ?? NEVER) < (instance.timeoutAt ?? NEVER)) {
    return fail(
      state,
      instance,
      "DeadlineError",
      `The task's deadline of ${formatDuration(spec?.deadlineMs ?? 0)} passed.${last}`,
    );
  }
  const what = instance.shape.kind === "event" ? "No event came" : "The sensor was not satisfied";
  const message = `${what} within its timeout of ${formatDuration(spec?.waitMs ?? 0)}.`;
  if (!spec?.softFail) return fail(state, instance, "TimeoutError", message + last);
  interrupt(state, instance);
  finish(state, instance, "skipped", { note: message });
}

function loseLease(state: DagState, instance: Instance): void {
  const losses = (instance.losses ?? 0) + 1;
  const { runId } = instance.run.header;
  state.effects.warnings.push({
    event: "lease_lost",
    fields: { runId, taskId: instance.shape.id, mapIndex: instance.mapIndex, losses },
  });
  releaseGuards(state, instance);
  if (losses < LOSSES_BEFORE_ALONE + LOSSES_WHILE_ALONE) {
    const redeliveries = (instance.redeliveries ?? 0) + 1;
    return move(state, instance, "queued", { losses, redeliveries, token: undefined, woken: undefined });
  }
  openTry(instance, instance.claimedAt ?? state.now);
  const message =
    `The execution was lost ${losses} times in a row, the last ${LOSSES_WHILE_ALONE} while it ran alone. ` +
    "The task probably crashes its Worker, by running out of memory or CPU time.";
  finish(state, instance, "failed", { error: { name: "LostExecutionError", message } });
}

function fireInstance(state: DagState, instance: Instance): void {
  if (instance.expiresAt <= state.now) expire(state, instance);
  else if (instance.isLeased) loseLease(state, instance);
  else if (instance.wait?.kind === "sleep") finish(state, instance, "success");
  else if (instance.wait?.kind === "circuit") {
    const waited = formatDuration(instance.spec?.circuit?.maxWaitMs ?? 0);
    Object.assign(instance, { note: instance.wait.reason, outage: true });
    fail(state, instance, "CircuitOpenError", `The circuit was still open after maxWait=${waited}.`);
  } else enqueue(state, instance);
}

function missDeadline(state: DagState, run: Run): void {
  const { header } = run;
  const deadline = formatDuration((header.deadlineAt ?? 0) - header.createdAt);
  header.deadlineAt = undefined;
  header.late = true;
  touchHeader(state, run);
  const subject = `Run "${header.runId}" of DAG "${state.dagId}"`;
  if (header.startedAt === undefined) {
    raise(state, "run_never_started", `${subject} has not started within its deadline of ${deadline}.`, header.runId);
  } else raise(state, "run_late", `${subject} has not finished within its deadline of ${deadline}.`, header.runId);
}

function fireRun(state: DagState, run: Run): void {
  const { header } = run;
  if ((header.deadlineAt ?? NEVER) <= state.now) missDeadline(state, run);
  if ((header.timeoutAt ?? NEVER) <= state.now) {
    stopRun(state, run, "failed", `The run's timeout of ${formatDuration(state.spec?.timeoutMs ?? 0)} passed.`);
  }
  for (const instance of run.instances()) {
    if (!isTaskFinished(instance.state) && instance.nextTimer <= state.now) fireInstance(state, instance);
  }
  run.dueAt = run.nextTimer();
}

export function fireTimers(state: DagState): void {
  for (const [token, { until }] of state.revoked) if (until <= state.now) forgetRevoked(state, token);

  if (state.asleepDueAt <= state.now && hasRoom(state)) {
    for (const [, runId] of state.store.list(dueRange(prefixes.asleep, state.now, WAKES_PER_COMMIT))) {
      if (hasRoom(state)) fireRun(state, wakeRunById(state, runId));
    }
    state.asleepDueAt = firstTime(state.store, prefixes.asleep);
  }

  if (state.residentDueAt > state.now) return;
  state.residentDueAt = NEVER;
  for (const run of state.runs.values()) {
    if (run.dueAt <= state.now) fireRun(state, run);
    watchTimer(state, run, run.dueAt);
  }
}

export function timersDueAt(state: DagState): number {
  // Without room, the report that makes some is the next chance.
  let at = Math.min(state.residentDueAt, hasRoom(state) ? state.asleepDueAt : NEVER);
  for (const { until } of state.revoked.values()) at = Math.min(at, until);
  return at;
}
