// Settling an instance by hand.
import type { MarkInput } from "../../contract/commands.ts";
import { isSameJson } from "../../engine/kernel/values/digest.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { isTaskFinished } from "../../contract/states.ts";
import { clip } from "../../engine/kernel/values/text.ts";
import { planClear } from "./clear-plan.ts";
import { carryOutClear, rememberKeysAround, reopenParent } from "./clear.ts";
import { announceUpdates, cancelInstance, close, interrupt } from "./endings.ts";
import type { Instance } from "./instance.ts";
import { wakeRun } from "./residency.ts";
import { requireInstance, requireRun } from "./run-storage.ts";
import type { DagState } from "./state.ts";
import { touch } from "./transition.ts";
import { closeTry } from "./tries.ts";
import { deleteOutput, readOutput, writeOutput } from "./values.ts";

/** Its readers' types promise them what the task itself could have given. */
function checkOutput({ shape, mapIndex, name }: Instance, { state: end, output }: MarkInput): void {
  if (output === undefined) return;
  const refuse = (cause: string): never => {
    throw new Refusal("invalid", `"${name}" cannot be marked with this output: ${cause}`);
  };
  if (end !== "success") refuse(`a task that ends ${end} has none.`);
  if (shape.kind === "sleep") refuse("a sleep has none.");
  if (shape.each !== undefined && mapIndex < 0 && !output.startsWith("[")) {
    refuse("a mapped task gives a list. Give one, or name one item with mapIndex.");
  }
  if (shape.kind === "sensor" && output === "false") refuse('from a sensor, false means "not yet".');
}

function isAlreadySo(state: DagState, instance: Instance, { state: end, output }: MarkInput): boolean {
  // A skip or a failure by an open circuit still counts as an outage, until someone owns it.
  if (instance.state !== end || instance.outage) return false;
  return output === undefined || isSameJson(output, readOutput(state, instance) ?? "");
}

function endUrlsOfItems(state: DagState, task: Instance): void {
  for (const item of task.urlsFor ? task.run.itemsOf(task) : []) {
    item.clears = (item.clears ?? 0) + 1;
    touch(state, item);
  }
}

export function mark(state: DagState, input: MarkInput): Instance[] {
  const { runId, actor } = input;
  const run = requireRun(state, runId);
  const instance = requireInstance(run, input.taskId, input.mapIndex);
  if (run.tasks.length === 0)
    throw new Refusal("conflict", `Run "${runId}" has not started, so it has no task to mark yet.`);
  checkOutput(instance, input);
  if (isAlreadySo(state, instance, input)) return [];

  // The graph stays: a mark is how a run that no longer fits the code is settled by hand.
  const plan = planClear(state, run, { chosen: [], downstream: false, marked: instance, keepsGraph: true });
  wakeRun(state, run);
  const note = clip(`Marked ${input.state} by ${actor}${input.note === undefined ? "." : `: ${input.note}`}`);
  state.audit(actor, "task.mark", clip(`${instance.name}: ${note}`), runId);
  rememberKeysAround(state, run, [instance, ...plan.resets]);
  if (instance.mapIndex >= 0) reopenParent(state, instance);
  else for (const item of run.itemsOf(instance)) if (!isTaskFinished(item.state)) cancelInstance(state, item);
  interrupt(state, instance);
  closeTry(state, instance, isTaskFinished(instance.state) ? instance.state : "cancelled");
  // Taking back a result counts as a clear: lists made from it are stale, and its URLs end.
  if (instance.state === "success" || instance.items !== undefined) instance.clears = (instance.clears ?? 0) + 1;
  if (instance.state === "success") endUrlsOfItems(state, instance);
  deleteOutput(state, instance);
  writeOutput(state, instance, input.output);
  const cleared = { error: undefined, ruledOut: undefined, outage: undefined, outdated: undefined };
  close(state, instance, input.state, { ...cleared, note, marked: true });
  if (input.state === "success" && instance.mapIndex < 0) announceUpdates(state, instance);
  carryOutClear(state, run, plan);
  return [instance, ...plan.resets];
}
