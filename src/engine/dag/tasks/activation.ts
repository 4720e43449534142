// From `pending` to under way: trigger rules, then code, a map, a sleep or an event.
import { NEVER } from "../../kernel/storage/store.ts";
import type { Dag } from "../dag.ts";
import type { Instance } from "../model/run.ts";
import { describeHole, findHole, sourceItemOf } from "../storage/outputs.ts";
import { settledFault, takesSettled } from "../storage/settled.ts";
import { blockedByPast } from "../waits/past.ts";
import { block, finish, giveUp } from "./endings.ts";
import { takeEvent } from "./events.ts";
import { assignKeys } from "./item-keys.ts";
import { gather, mapOrWait } from "./mapping.ts";
import { beginWait, enqueue } from "./move.ts";
import { mayHaveBegun, quietAt, setupOf, setupsAround } from "./teardowns.ts";
import { applyTriggerRule, statesFor, type RuleOutcome } from "./trigger-rules.ts";
import { notDefined } from "./wiring.ts";

/** Begins a task that calls no code. */
export function carryOut(dag: Dag, instance: Instance): void {
  const { kind, each } = instance.shape;
  if (each !== undefined) return mapOrWait(dag, instance);
  dag.runs.edit(instance).tries.open(dag.now);
  beginWait(dag, instance, kind === "sleep" ? "sleep" : "event", undefined);
  if (kind === "event") takeEvent(dag, instance);
}

/** `blocker` is the earlier run that it must wait for. */
function activate(dag: Dag, instance: Instance, blocker: string | undefined): void {
  const { spec } = instance;
  if (!spec) return giveUp(dag, instance, notDefined(dag, instance));
  const deadlineAt = spec.deadlineMs === undefined ? NEVER : dag.now + spec.deadlineMs;
  dag.runs.edit(instance).times ??= { readyAt: dag.now, deadlineAt, timeoutAt: NEVER };

  if (blocker !== undefined) beginWait(dag, instance, "past", { runId: blocker });
  else if (instance.runsCode && setupOf(instance) && quietAt(instance.run) > dag.now)
    beginWait(dag, instance, "stopping", { until: quietAt(instance.run) });
  else if (instance.runsCode || spec.hasWhen) enqueue(dag, instance);
  else carryOut(dag, instance);
}

function ruleOut(dag: Dag, instance: Instance, state: "skipped" | "upstream_failed"): void {
  const outage = instance.upstream.some(({ ended }) => ended?.outage) || undefined;
  finish(dag, instance, "ruleOut", { state, ruledOut: true, outage });
}

/** After a repair, an item can be pending while its task's trigger rule is not met. */
function activateItems(dag: Dag, parent: Instance): void {
  const outcome = ruleOutcome(parent);
  if (outcome === "wait") return;
  const keyFaults = outcome === "run" ? assignKeys(dag, parent) : undefined;
  const blocker = outcome === "run" ? blockedByPast(dag, parent) : undefined;
  const { run, source, shape } = parent;
  const listFault = source && takesSettled(shape, source) ? settledFault(dag.values, source) : undefined;
  for (const item of run.itemsOf(parent).filter(({ status }) => status.phase === "pending")) {
    const [sourceItem, keyFault] = [source?.items?.all.holes ? sourceItemOf(item) : undefined, keyFaults?.get(item)];
    if (outcome !== "run") ruleOut(dag, item, outcome);
    else if (listFault) block(dag, item, listFault);
    else if (sourceItem && findHole(sourceItem)) block(dag, item, describeHole(sourceItem));
    else if (keyFault !== undefined) block(dag, item, { name: "ItemKeyError", message: keyFault });
    else activate(dag, item, blocker);
  }
  dag.runs.doneWithItems(parent);
  if (source) dag.runs.dropCopies(source);
}

/** A clear can run a set-up again without the tasks that lead from it to this one. */
function setupsOutcome(task: Instance): RuleOutcome {
  const states = setupsAround(task).flatMap((setup) => (setup.clears > 0 ? setup.state : []));
  return applyTriggerRule(task.shape.triggerRule === "all_success" ? "all_success" : "all_done", states);
}

function ruleOutcome(task: Instance): RuleOutcome {
  const { shape, upstream, source, run } = task;
  let outcome = applyTriggerRule(shape.triggerRule, statesFor(shape, upstream));
  if (outcome === "run" && run.graph.pairs.length > 0) {
    const setup = setupOf(task);
    outcome = setup && !mayHaveBegun(setup) ? "skipped" : setupsOutcome(task);
  }
  // Whatever the rule allows, there is nothing to map over until the list's task has succeeded.
  return outcome === "run" && source ? applyTriggerRule("all_success", statesFor(shape, [source])) : outcome;
}

/** Takes a task of a running run as far as its upstream tasks or its items allow. */
export function evaluate(dag: Dag, task: Instance): void {
  if (task.status.phase === "mapping") {
    if (task.items?.all.states.pending) activateItems(dag, task);
    return gather(dag, task);
  }
  if (task.status.phase !== "pending") return;
  const outcome = ruleOutcome(task);
  if (outcome === "run") activate(dag, task, blockedByPast(dag, task));
  else if (outcome !== "wait") ruleOut(dag, task, outcome);
}
