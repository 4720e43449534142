// Settling an instance by hand.
import type { MarkInput } from "../../../contract/commands.ts";
import type { InstanceRef } from "../../../contract/views/instance.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { isSameJson } from "../../kernel/values/digest.ts";
import { clip } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import type { Instance } from "../model/run.ts";
import { requireInstance, requireRun } from "../read/require.ts";
import { outdateSteps } from "../steps/forget.ts";
import { cancelItems, close, withdraw } from "../tasks/endings.ts";
import { announceUpdates } from "../tasks/follow-ups.ts";
import { planClear, refsIn } from "./clear-plan.ts";
import { carryOutClear, rememberKeysAround, reopenParent } from "./clear.ts";

/** Its readers' types promise them what the task itself could have given. */
function checkOutput({ shape, isItem, name }: Instance, { state: end, output }: MarkInput): void {
  if (output === undefined) return;
  const refuse = (cause: string): never => {
    throw new Refusal("invalid", `"${name}" cannot be marked with this output: ${cause}`);
  };
  if (end !== "success") refuse(`a task that ends ${end} has none.`);
  if (shape.kind === "sleep") refuse("a sleep has none.");
  if (shape.each !== undefined && !isItem && !output.startsWith("[")) {
    refuse("a mapped task gives a list. Give one, or name one item with mapIndex.");
  }
  if (shape.kind === "sensor" && output === "false") refuse('from a sensor, false means "not yet".');
}

function isAlreadySo(dag: Dag, instance: Instance, { state: end, output }: MarkInput): boolean {
  // A skip or a failure by an open circuit still counts as an outage, until someone owns it.
  if (instance.state !== end || instance.ended?.outage) return false;
  return output === undefined || isSameJson(output, dag.values.readOutput(instance) ?? "");
}

function settleByHand(dag: Dag, instance: Instance, { state, output }: MarkInput, note: string): void {
  const { run, parent, isItem, ended } = instance;
  if (isItem) reopenParent(dag, parent);
  else cancelItems(dag, instance);
  withdraw(dag, instance);
  // Resumed, it would give the same result again without any work.
  if (ended?.state === "success") outdateSteps(dag, instance);
  dag.runs.edit(instance).tries.error = undefined;
  // Taking back a result counts as a clear: lists made from it are stale, and its URLs end.
  if (ended?.state === "success" || instance.items) instance.clears++;
  if (ended?.state === "success" && instance.urlsFor)
    for (const item of run.itemsOf(instance)) dag.runs.edit(item).clears++;
  close(dag, instance, "mark", {
    state,
    note,
    marked: true,
    output: dag.values.storeOutput(run, output),
    sentBy: ended?.sentBy,
  });
  if (state === "success" && !isItem) announceUpdates(dag, instance);
}

export function mark(dag: Dag, input: MarkInput): InstanceRef[] {
  const { runId, taskId, mapIndex, actor } = input;
  const run = requireRun(dag, runId);
  const marked = requireInstance(run, taskId, mapIndex);
  if (run.tasks.length === 0)
    throw new Refusal("conflict", `Run "${runId}" has not started, so it has no task to mark yet.`);
  checkOutput(marked, input);
  if (isAlreadySo(dag, marked, input)) return [];

  // The graph stays: a mark is how a run that no longer fits the code is settled by hand.
  const plan = planClear(dag, run, { chosen: new Map(), downstream: false, marked, keepsGraph: true });
  const note = clip(`Marked ${input.state} by ${actor}${input.note === undefined ? "." : `: ${input.note}`}`);
  dag.audit(actor, "task.mark", clip(`${marked.name}: ${note}`), runId);
  rememberKeysAround(dag, run, [marked.parent, ...plan.resets.keys()]);
  // Found again, since an item's page may have left memory meanwhile.
  settleByHand(dag, requireInstance(run, taskId, mapIndex), input, note);
  carryOutClear(dag, run, plan, marked);
  return [marked.ref, ...refsIn(plan.resets)];
}
