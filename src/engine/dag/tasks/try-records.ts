// What history keeps of an instance besides its state: the tries that were replaced, and each reschedule.
import type { TaskState } from "../../../contract/states.ts";
import type { InstanceRef, RescheduleView, TryView } from "../../../contract/views/instance.ts";
import { isoOrNull } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import type { Instance } from "../model/run.ts";

const ownerOf = (dag: Dag, { run, ref }: Instance): InstanceRef & { dagId: string; runSeq: number } => ({
  dagId: dag.id,
  runSeq: run.header.seq,
  ...ref,
});

export function describeTry({ tries, lease }: Instance, state: TaskState): TryView {
  const begun = tries.isOpen ? tries : undefined;
  return {
    tryNumber: tries.number,
    state,
    startedAt: isoOrNull(begun?.startedAt ?? lease?.claimedAt),
    endedAt: isoOrNull(begun?.endedAt),
    rescheduleCount: tries.reschedules,
    retryReason: begun?.retryReason ?? null,
    error: begun?.error ?? null,
    ranOn: tries.ranOn ?? null,
  };
}

export function closeTry(dag: Dag, instance: Instance, ended: TaskState): void {
  if (!instance.tries.isOpen) return;
  const { tries } = dag.runs.edit(instance);
  tries.endedAt ??= dag.now;
  dag.outbox.add({ kind: "try", ...ownerOf(dag, instance), view: describeTry(instance, ended) });
  tries.close();
}

export function recordReschedule(
  dag: Dag,
  instance: Instance,
  token: number,
  view: Omit<RescheduleView, "tryNumber">,
): void {
  dag.outbox.add({
    kind: "reschedule",
    ...ownerOf(dag, instance),
    token,
    view: { tryNumber: instance.tries.number, ...view },
  });
}
