// How an instance ends, or is taken back to its beginning.
import { digestJson } from "../../engine/kernel/values/digest.ts";
import type { TaskCallback } from "../../contract/spec.ts";
import { isTaskFinished, type TaskState } from "../../contract/states.ts";
import { putJson } from "../../engine/kernel/store.ts";
import { clip, iso } from "../../engine/kernel/values/text.ts";
import type { ErrorView } from "../../contract/views/common.ts";
import type { Instance } from "./instance.ts";
import { addJob } from "./jobs.ts";
import { channels, prefixes } from "./keys.ts";
import { describeLease, describeLeasedRun } from "./lease.ts";
import { releaseGuards } from "./notices.ts";
import { recheckSuccessor } from "./past.ts";
import type { DagState, RevokedLease } from "./state.ts";
import { move, useSlot } from "./transition.ts";
import { closeTry, openTry } from "./tries.ts";
import { deleteOutput, readItem, readOutput } from "./values.ts";

export function addCallback(state: DagState, instance: Instance, name: TaskCallback): void {
  const { spec, run, error } = instance;
  // A mapped task's callbacks fire for each of its items.
  if (!spec?.callbacks.includes(name) || instance.items !== undefined) return;
  const { params, seq } = run.header;
  const lease = describeLease(instance, state.nextId(), describeLeasedRun(state, run.header, params ?? ""), []);
  lease.tryNumber = instance.tries ?? 0;
  if (instance.mapIndex >= 0) lease.itemKey ??= digestJson(readItem(state, instance));
  const reason = instance.note ?? instance.retryReason;
  // Parsed, since as text inside the job's JSON it could double in size and outgrow a row.
  const json = readOutput(state, instance);
  const output: unknown = json === undefined ? undefined : JSON.parse(json);
  addJob(
    state,
    { type: "taskCallback", name, lease, error, reason, output },
    { lane: spec.queue, paramsOf: params === undefined ? seq : undefined },
  );
}

export function announceUpdates(state: DagState, instance: Instance): void {
  const { dagId } = state;
  for (const asset of instance.spec?.updates ?? []) {
    const update = { asset, count: 1, at: iso(state.now), dagId, runId: instance.run.header.runId };
    for (const reader of state.settings.assetReaders.get(asset) ?? []) {
      addJob(state, { type: "asset", reader, id: `${dagId}/${state.nextId()}`, update });
    }
  }
}

/** Takes away a lease or a parked place. Code that may still be running keeps its slots until it reports or its lease would end. */
export function interrupt(state: DagState, instance: Instance): void {
  const { spec, token, isLeased } = instance;
  const until = state.now + state.settings.leaseMs;
  releaseGuards(state, instance, isLeased ? until : undefined);
  if (!isLeased) return;
  if (instance.runsCode) openTry(instance, instance.claimedAt ?? state.now);
  if (spec?.concurrency === undefined || token === undefined) return;
  const lease = { token, taskId: spec.id, until };
  putJson(state.store, prefixes.revoked + token, lease);
  holdRevoked(state, lease);
}

export function holdRevoked(state: DagState, lease: RevokedLease): void {
  state.revoked.set(lease.token, lease);
  useSlot(state, lease.taskId, 1);
}

export function forgetRevoked(state: DagState, token: number): void {
  const lease = state.revoked.get(token);
  if (!lease) return;
  state.revoked.delete(token);
  state.store.delete(prefixes.revoked + token);
  useSlot(state, lease.taskId, -1);
}

const noLongerNeeded: Partial<Instance> = {
  token: undefined,
  claimedAt: undefined,
  readyAt: undefined,
  deadlineAt: undefined,
  timeoutAt: undefined,
};

/** Sets the final state, and no more. */
export function close(state: DagState, instance: Instance, end: TaskState, change?: Partial<Instance>): void {
  move(state, instance, end, change);
  Object.assign(instance, noLongerNeeded);
  instance.endedAt = state.now;
  // The run may now only be waiting for an earlier one, and have to give up its place to that.
  if (instance.run.channels.has(channels.past)) state.pastChanged = true;
  if (instance.mapIndex < 0 && instance.spec?.dependsOnPast) recheckSuccessor(state, instance.run.header);
}

/** Ends an instance, and sets off what follows from that. */
export function finish(state: DagState, instance: Instance, end: TaskState, change?: Partial<Instance>): void {
  close(state, instance, end, change);
  if (end === "failed") addCallback(state, instance, "onFailure");
  if (end === "success") addCallback(state, instance, "onSuccess");
  if (instance.mapIndex >= 0) {
    state.toEvaluate.add(instance.parent);
    return;
  }
  if (end === "success") announceUpdates(state, instance);
  const { run } = instance;
  for (const next of run.graph.downstream[instance.task] ?? []) state.toEvaluate.add(run.task(next));
  // It may have been the run's last.
  if (run.unfinished === 0) state.toEvaluate.add(instance);
}

/** Fails an instance for a cause other than its own error, so with no retry and no count against a circuit. */
export function fail(state: DagState, instance: Instance, name: string, message: string): void {
  interrupt(state, instance);
  finish(state, instance, "failed", { error: { name, message: clip(message) } });
}

/** Fails an instance for want of an input, so that a repair upstream runs it again. */
export function block(state: DagState, instance: Instance, { name, message }: ErrorView): void {
  instance.ruledOut = true;
  fail(state, instance, name, message);
}

export function cancelInstance(state: DagState, instance: Instance): void {
  interrupt(state, instance);
  close(state, instance, "cancelled");
}

/** Back to `pending` with a fresh retry budget. Its tries go on counting, and its old token is void. */
export function resetInstance(state: DagState, instance: Instance): void {
  interrupt(state, instance);
  closeTry(state, instance, isTaskFinished(instance.state) ? instance.state : "cancelled");
  deleteOutput(state, instance);
  const { tries, storedItems, keyRound, keysByPlace, key, keyRemembered, clears = 0 } = instance;
  const blank = Object.fromEntries(Object.keys(instance).map((field) => [field, undefined]));
  instance.run.activated.delete(instance.task);
  move(state, instance, "pending", {
    ...blank,
    state: "pending",
    tries,
    triesBeforeClear: tries,
    storedItems,
    keyRound,
    keysByPlace,
    key,
    keyRemembered,
    clears: clears + 1,
  });
}
