// The latest try lives in its instance. It gets a record of its own only when a retry or a clear replaces it.
import type { TaskState } from "../../contract/states.ts";
import { isoOrNull } from "../../engine/kernel/values/text.ts";
import type { TryView } from "../../contract/views/instance.ts";
import type { Instance } from "./instance.ts";
import type { DagState } from "./state.ts";

export const ownerOf = (
  state: DagState,
  instance: Instance,
): { dagId: string; runSeq: number; taskId: string; mapIndex: number } => ({
  dagId: state.dagId,
  runSeq: instance.run.header.seq,
  taskId: instance.shape.id,
  mapIndex: instance.mapIndex,
});

export function openTry(instance: Instance, startedAt: number): void {
  if (instance.tryOpen) return;
  instance.tries = instance.tryNumber;
  instance.tryOpen = true;
  instance.startedAt = startedAt;
  instance.endedAt = instance.error = instance.retryReason = undefined;
}

export function describeTry(instance: Instance, state: TaskState = instance.state): TryView {
  const begun = instance.tryOpen ? instance : undefined;
  return {
    tryNumber: instance.tryNumber,
    state,
    startedAt: isoOrNull(begun?.startedAt ?? instance.claimedAt),
    endedAt: isoOrNull(begun?.endedAt),
    rescheduleCount: instance.reschedules ?? 0,
    retryReason: begun?.retryReason ?? null,
    error: begun?.error ?? null,
    ranOn: instance.ranOn ?? null,
  };
}

export function closeTry(state: DagState, instance: Instance, ended: TaskState): void {
  if (!instance.tryOpen) return;
  instance.endedAt ??= state.now;
  state.outbox.add({ kind: "try", ...ownerOf(state, instance), view: describeTry(instance, ended) });
  instance.tryOpen = instance.reschedules = instance.firstRescheduleAt = undefined;
  instance.pokes = instance.parks = instance.loggedBytes = undefined;
}
