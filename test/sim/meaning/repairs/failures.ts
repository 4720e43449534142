// An engine that failed every task would show no wrong result, so each failure needs a cause.
// And no execution, whether it counted or not, is given what its types rule out.
import type { InstanceView } from "../../../../src/contract/views/instance.ts";
import { isSame } from "../json.ts";
import { label, type Ledger } from "./ledger.ts";
import type { Execution } from "./task-code.ts";
import type { RepairsWorld } from "./world.ts";

function hasCause(world: RepairsWorld, ledger: Ledger, view: InstanceView): boolean {
  const executions = ledger.currentExecutions(view);
  if (executions.some(({ unreadable }) => unreadable.length > 0)) {
    world.judge("unreadableInputFailedReader");
    return true;
  }
  if (executions.some(({ result }) => result === "threw") || view.error?.name === "LostExecutionError") return true;
  const each = ledger.look.graph.find(({ taskId }) => taskId === view.taskId)?.each;
  if (each && (ledger.everUnreadable.has(each) || world.wasRewired(each))) return true;
  const upstream = ledger.look.graph.find(({ taskId }) => taskId === view.taskId)?.upstream ?? [];
  if (!world.wasRewired(view.taskId) && !upstream.some((taskId) => world.changedForm(taskId))) return false;
  world.judge("newCodeRefused");
  return true;
}

export function judgeFailures(world: RepairsWorld, ledger: Ledger): void {
  // A marked task has no error, nor has a map whose items failed.
  for (const view of ledger.look.instances.filter(({ state, error }) => state === "failed" && error)) {
    if (hasCause(world, ledger, view)) continue;
    world.violate("repairs", `${ledger.look.run.runId}/${label(view)} failed for no reason: ${view.error?.message}`);
  }
}

function typeFaultOf(ledger: Ledger, { task, item, inputNames, inputs, unreadable }: Execution): string | undefined {
  if ((task.each === undefined) !== (item === undefined)) return item === undefined ? "had no item" : "had an item";
  if (!isSame(inputNames.toSorted(), task.after.toSorted())) return `had the inputs [${inputNames.join(", ")}]`;
  const absent = Object.keys(inputs).find((name) => inputs[name] === undefined);
  if (absent && task.rule === "all_success") return `read undefined of ${absent}`;
  const refused = unreadable.find((name) => !ledger.everUnreadable.has(name));
  return refused && `could not read ${refused}, which never lacked an output`;
}

export function judgeTypes(world: RepairsWorld, ledger: Ledger): void {
  for (const execution of ledger.executions) {
    const fault = typeFaultOf(ledger, execution);
    if (fault) return world.violate("inputs", `${execution.id} ${fault}.`);
  }
}
