// Explains each new success in a run's views. Only the operator takes a result away, and the views are read before
// each of the operator's commands, so what upstream holds now is what it held when that success began.
import type { InstanceView } from "../../../../src/contract/views/instance.ts";
import { canonical, isSame } from "../json.ts";
import { explainEvent, judgeApprovals } from "./events.ts";
import { label, whole, type Holding, type Ledger } from "./ledger.ts";
import type { Execution } from "./task-code.ts";
import type { RepairsWorld } from "./world.ts";

const endStates = new Set(["success", "skipped", "failed", "upstream_failed", "cancelled"]);

function isRuleMet(ledger: Ledger, { task }: Execution): boolean {
  const states = task.after.map((id) => ledger.shown(whole(id))?.state ?? "missing");
  if (states.includes("missing")) return false;
  return {
    all_success: states.every((state) => state === "success"),
    none_failed: states.every((state) => state === "success" || state === "skipped"),
    all_done: states.every((state) => endStates.has(state)),
    one_success: task.each !== undefined || states.includes("success"),
  }[task.rule];
}

/** How what it saw differs from what it should have seen, if it does. */
function mistakeOf(ledger: Ledger, execution: Execution): string | undefined {
  const { task, index, item, inputs, unreadable } = execution;
  if (unreadable.length > 0) return `could not read ${unreadable.join(", ")}`;
  if (!isRuleMet(ledger, execution)) return `ran against ${task.rule} after ${task.after.join(", ")}`;
  for (const name of task.reads) {
    const holding = ledger.held(whole(name));
    if (task.rule === "one_success" && inputs[name] === undefined) continue;
    if (holding?.unreadable) return `read ${canonical(inputs[name])} of ${name}, which lacks an output`;
    if (!isSame(inputs[name], holding?.value))
      return `read ${canonical(inputs[name])} of ${name}, which holds ${canonical(holding?.value)}`;
  }
  if (task.each === undefined) return undefined;
  const items = ledger.itemsOf(task.each);
  if (!items[index] || !isSame(item, items[index].value))
    return `had the item ${canonical(item)}, where ${task.each} holds ${canonical(items[index]?.value)}`;
  const count = ledger.itemsShown(task.id).length;
  return count === items.length ? undefined : `is one of ${count} items, and ${task.each} has ${items.length}`;
}

function countSituations(world: RepairsWorld, ledger: Ledger, execution: Execution): void {
  const { task, index, item, inputs, version, step } = execution;
  const earlier = ledger.executions.filter((x) => x.task.id === task.id && x.index === index && x.step < step);
  for (const name of task.after) {
    const holding = ledger.held(whole(name));
    if (holding?.unreadable) world.judge("unreadableInputLeftUnread");
    if (!task.reads.includes(name)) continue;
    world.judge(inputs[name] === undefined ? "inputAbsentByRule" : holding?.marked ? "inputFromMark" : "inputRead");
    if (earlier.some((other) => !isSame(other.inputs[name], inputs[name]))) world.judge("inputReadAfterRepair");
  }
  if (version !== ledger.firstVersion && world.wasRewired(task.id)) world.judge("newCodeInOldRun");
  if (task.each === undefined) return;
  if (ledger.itemsShown(task.each).length === 0) return world.judge("itemOfList");
  world.judge(item === null ? "itemOfSkippedItem" : "itemOfMap");
  if (earlier.some((other) => !isSame(other.item, item))) world.judge("itemOfMapReplaced");
}

function explainExecution(world: RepairsWorld, ledger: Ledger, view: InstanceView): Partial<Holding> | string {
  const gaveIt = ledger
    .currentExecutions(view)
    .filter(({ result }) => typeof result === "object" && isSame(result.output, view.output));
  const last = gaveIt.at(-1);
  if (!last) return `has ${canonical(view.output)}, which no execution since its last clear gave`;
  // Executions that gave the same output cannot be told apart, so one that was right is enough.
  const execution = gaveIt.findLast((each) => !mistakeOf(ledger, each));
  if (!execution) return `counts ${last.id}, which ${mistakeOf(ledger, last)}`;
  countSituations(world, ledger, execution);
  judgeApprovals(world, ledger, execution);
  world.keysOf(ledger).judgeSuccess(execution);
  const { task, index, inputs } = execution;
  const used = task.after.filter((id) => task.rule !== "one_success" || inputs[id] !== undefined);
  const ofItem = task.each === undefined ? [] : ledger.itemsOf(task.each)[index]!.from;
  return { execution, from: [...used.flatMap((id) => ledger.held(whole(id)) ?? []), ...ofItem] };
}

function explainMap(world: RepairsWorld, ledger: Ledger, view: InstanceView, each: string): Partial<Holding> | string {
  const items = ledger.itemsShown(view.taskId);
  const undone = items.find((item) => item.state !== "skipped" && !ledger.held(item));
  if (undone) return `succeeded while ${label(undone)} is ${undone.state}`;
  if (items.length === 0 && ledger.itemsOf(each).length > 0) return `has no items, and ${each} has some`;
  const from = items.flatMap((item) => ledger.held(item) ?? []);
  world.judge("mapComplete");
  const value = items.map((item) => ledger.held(item)?.value ?? null);
  return { value, from, unreadable: from.some((item) => item.unreadable) };
}

function explain(world: RepairsWorld, ledger: Ledger, view: InstanceView): Partial<Holding> | string {
  const { kind, each } = ledger.look.graph.find(({ taskId }) => taskId === view.taskId)!;
  if (kind === "sleep") return {};
  if (kind === "event") return explainEvent(world, ledger, view);
  return each !== null && view.mapIndex < 0
    ? explainMap(world, ledger, view, each)
    : explainExecution(world, ledger, view);
}

export function judgeSuccesses(world: RepairsWorld, ledger: Ledger): void {
  const { run, instances } = ledger.look;
  const depths = new Map(ledger.look.graph.map(({ taskId }) => [taskId, ledger.ancestorsOf(taskId).size]));
  const upstreamFirst = instances
    .filter((view) => view.state === "success" && !ledger.held(view))
    .toSorted((a, b) => depths.get(a.taskId)! - depths.get(b.taskId)! || b.mapIndex - a.mapIndex);
  for (const view of upstreamFirst) {
    const explained = explain(world, ledger, view);
    if (typeof explained === "string") return world.violate("inputs", `${run.runId}/${label(view)} ${explained}.`);
    ledger.hold({ taskId: view.taskId, mapIndex: view.mapIndex, value: view.output, from: [], ...explained });
  }
  for (const holding of ledger.holdings.values()) {
    const view = ledger.shown(holding);
    if (view?.state === "success" && (holding.unreadable || isSame(view.output, holding.value))) continue;
    const shown = `${view?.state} with ${canonical(view?.output)}`;
    world.violate(
      "repairs",
      `${run.runId}/${label(holding)} should hold ${canonical(holding.value)}, and is ${shown}.`,
    );
  }
}
