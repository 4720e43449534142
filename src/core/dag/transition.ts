// Every change of an instance's state goes through here, which keeps the counts and lists that are derived from it.
import { isTaskFinished, type TaskState } from "../../contract/states.ts";
import { sortable } from "../../engine/kernel/store.ts";
import type { Instance, Wait } from "./instance.ts";
import { channels, keys } from "./keys.ts";
import { pageOf, type Run } from "./run.ts";
import type { DagState } from "./state.ts";

export const channelEntry = (run: Run, channel: string): string => keys.channel(channel) + sortable(run.header.seq);

export function channelOf({ wait, skippedBy }: Instance): string | undefined {
  return skippedBy === undefined ? wait?.channel : channels.skippedBy(skippedBy);
}

/** Adds an instance to the counts, or with -1 takes it out. */
export function count(state: DagState, instance: Instance, sign: 1 | -1): void {
  const { run, spec } = instance;
  if (instance.mapIndex < 0 && !isTaskFinished(instance.state)) run.unfinished += sign;
  if (instance.state !== "queued" && !instance.isLeased) return;

  if (run.busy === (sign > 0 ? 0 : 1)) state.busyWeight += sign * run.weight;
  run.busy += sign;
  if (instance.state === "queued") {
    if (sign > 0) state.lane(spec?.queue).add(instance);
    else state.lane(spec?.queue).remove();
  }
  if (spec?.concurrency !== undefined) useSlot(state, spec.id, sign);
}

export function useSlot(state: DagState, taskId: string, sign: 1 | -1): void {
  state.slotsUsed.set(taskId, (state.slotsUsed.get(taskId) ?? 0) + sign);
  if (sign < 0) state.freedTasks.add(taskId);
}

/** Returns whether it is the run's first instance on that channel. */
export function joinChannel(instance: Instance, channel: string): boolean {
  const members = instance.run.channels.get(channel);
  if (members) members.add(instance);
  else instance.run.channels.set(channel, new Set([instance]));
  return !members;
}

function leaveChannel(state: DagState, instance: Instance, channel: string): void {
  const members = instance.run.channels.get(channel);
  if (!members?.delete(instance) || members.size > 0) return;
  instance.run.channels.delete(channel);
  state.store.delete(channelEntry(instance.run, channel));
}

export function watchTimer(state: DagState, run: Run, at: number): void {
  if (at < run.dueAt) run.dueAt = at;
  if (at < state.residentDueAt) state.residentDueAt = at;
}

/** For a change that history need not hear of, such as a renewed lease. */
export function touch(state: DagState, instance: Instance): void {
  instance.changed();
  instance.run.unsavedPages.add(pageOf(instance));
  state.changedRuns.add(instance.run);
  watchTimer(state, instance.run, instance.nextTimer);
}

export function markUnsent(state: DagState, run: Run): void {
  run.unsent = true;
  state.outbox.schedule(state.now);
}

export function touchHeader(state: DagState, run: Run): void {
  run.unsavedPages.add(0);
  state.changedRuns.add(run);
  markUnsent(state, run);
}

/** Moves an instance to `next`, ending its timer and its wait. `change` sets what else goes with the new state. */
export function move(state: DagState, instance: Instance, next: TaskState, change?: Partial<Instance>): void {
  const before = channelOf(instance);
  count(state, instance, -1);
  instance.state = next;
  instance.dueAt = instance.wait = instance.skippedBy = undefined;
  if (change) Object.assign(instance, change);
  count(state, instance, 1);

  const after = channelOf(instance);
  if (before !== after) {
    if (before !== undefined) leaveChannel(state, instance, before);
    if (after !== undefined && joinChannel(instance, after)) {
      state.store.put(channelEntry(instance.run, after), instance.run.header.runId);
    }
  }
  touch(state, instance);
  instance.run.unsentPages.add(pageOf(instance));
  markUnsent(state, instance.run);
}

export function wait(state: DagState, instance: Instance, on: Omit<Wait, "since">, dueAt?: number): void {
  move(state, instance, "waiting", { wait: { ...on, since: state.now }, dueAt });
}

/** The ids of the runs with an instance on a channel, oldest first. */
export const runsOn = (state: DagState, channel: string, limit: number): string[] =>
  state.store.list({ prefix: keys.channel(channel), limit }).map(([, runId]) => runId);
