// From `pending` to under way: trigger rules, sleeps, events and `concurrency`.
import { applyTriggerRule, type RuleOutcome } from "../trigger-rules.ts";
import { block, fail, finish } from "./endings.ts";
import type { Instance } from "./instance.ts";
import { assignKeys } from "./item-keys.ts";
import { channels, keys } from "./keys.ts";
import { expand, finishIfItemsHave } from "./mapping.ts";
import { blockedByPast } from "./past.ts";
import { hasRoom, wakeRunById } from "./residency.ts";
import type { DagState } from "./state.ts";
import { move, runsOn, wait } from "./transition.ts";
import { openTry } from "./tries.ts";
import { describeHole, findHole, sourceItemOf, writeOutput } from "./values.ts";
import { findInputs, notDefined } from "./wiring.ts";

export function failUndefined(state: DagState, instance: Instance): void {
  const { name, message } = notDefined(state, instance);
  fail(state, instance, name, message);
}

const hasSlot = (state: DagState, taskId: string): boolean =>
  (state.slotsUsed.get(taskId) ?? 0) < (state.specs.get(taskId)?.concurrency ?? Infinity);

/** Makes an instance ready for a consumer, or puts it in line for its task's `concurrency`. */
export function enqueue(state: DagState, instance: Instance): void {
  const taskId = instance.shape.id;
  const limited = instance.spec?.concurrency !== undefined && !instance.isLeased;
  // A slot that this commit has freed belongs to those who were already waiting.
  if (limited && (!hasSlot(state, taskId) || state.freedTasks.has(taskId))) {
    const line = instance.run.header.backfillId === undefined ? channels.concurrency : channels.backfillConcurrency;
    wait(state, instance, { kind: "concurrency", channel: line(taskId) });
  } else move(state, instance, "queued");
}

function firstOn(state: DagState, channel: string): Instance | undefined {
  const [runId] = runsOn(state, channel, 1);
  return runId === undefined ? undefined : wakeRunById(state, runId).channels.get(channel)?.values().next().value;
}

export function fillSlots(state: DagState): void {
  for (const taskId of state.freedTasks) {
    while (hasSlot(state, taskId)) {
      const next = firstOn(state, channels.concurrency(taskId)) ?? firstOn(state, channels.backfillConcurrency(taskId));
      if (!next) break;
      move(state, next, "queued");
    }
  }
  state.freedTasks.clear();
}

export function takeEvent(state: DagState, instance: Instance): void {
  const { header } = instance.run;
  const value = state.store.get(keys.event(header.seq, instance.shape.id));
  if (value === undefined) return;
  writeOutput(state, instance, value);
  finish(state, instance, "success", { sentBy: header.eventSenders?.[instance.shape.id] });
}

/** Mapping can multiply a run's weight by thousands, so it waits while the object is full. */
export function expandWaiting(state: DagState): void {
  while (state.mayWaitForRoom && hasRoom(state) && state.toEvaluate.size === 0) {
    const next = firstOn(state, channels.room);
    if (next) carryOut(state, next);
    else state.mayWaitForRoom = false;
  }
}

/** Begins a task that calls no code. */
export function carryOut(state: DagState, instance: Instance): void {
  const { kind, each } = instance.shape;
  if (each !== undefined) {
    const inputs = findInputs(state, instance);
    if (!Array.isArray(inputs)) return fail(state, instance, inputs.name, inputs.message);
    if (instance.wait?.channel === channels.room || hasRoom(state)) return expand(state, instance);
    state.mayWaitForRoom = true;
    return wait(state, instance, { kind: "worker", channel: channels.room });
  }
  const until = state.now + (instance.spec?.waitMs ?? 0);
  openTry(instance, state.now);
  if (kind === "sleep") return wait(state, instance, { kind: "sleep", until }, until);
  instance.timeoutAt = until;
  wait(state, instance, { kind: "event" });
  takeEvent(state, instance);
}

function activate(state: DagState, instance: Instance): void {
  const { spec } = instance;
  if (!spec) return failUndefined(state, instance);
  instance.readyAt ??= state.now;
  if (spec.deadlineMs !== undefined) instance.deadlineAt ??= state.now + spec.deadlineMs;

  const blocker = spec.dependsOnPast && instance.mapIndex < 0 ? blockedByPast(state, instance) : undefined;
  if (blocker !== undefined) {
    state.pastChanged = true;
    wait(state, instance, { kind: "past", reason: blocker, channel: channels.past });
  } else if (instance.runsCode || spec.hasWhen) enqueue(state, instance);
  else carryOut(state, instance);
}

function ruleOut(state: DagState, instance: Instance, outcome: "skipped" | "upstream_failed"): void {
  const outage = instance.shape.upstream.some((task) => instance.run.task(task).outage) || undefined;
  finish(state, instance, outcome, { ruledOut: true, outage });
}

/** After a repair, an item can be pending while its task's trigger rule is not met. */
function activateItems(state: DagState, parent: Instance): void {
  const pending = parent.run.itemsOf(parent).filter((item) => item.state === "pending");
  const outcome = pending.length > 0 ? ruleOutcome(parent) : "skipped";
  if (outcome === "wait") return;
  parent.run.activated.add(parent.task);
  const keyFaults = outcome === "run" ? assignKeys(state, parent) : undefined;
  for (const item of pending) {
    const [sourceItem, keyFault] = [sourceItemOf(item), keyFaults?.get(item)];
    if (outcome !== "run") ruleOut(state, item, outcome);
    else if (sourceItem && findHole(sourceItem)) block(state, item, describeHole(sourceItem));
    else if (keyFault !== undefined) block(state, item, { name: "ItemKeyError", message: keyFault });
    else activate(state, item);
  }
}

function ruleOutcome({ run, shape }: Instance): RuleOutcome {
  const outcome = applyTriggerRule(
    shape.triggerRule,
    shape.upstream.map((task) => run.task(task).state),
  );
  // Whatever the rule allows, there is nothing to map over until the list's task has succeeded.
  if (outcome !== "run" || shape.each === undefined) return outcome;
  return applyTriggerRule("all_success", [run.task(shape.each).state]);
}

/** Takes a task of a running run as far as its upstream tasks or its items allow. */
export function evaluate(state: DagState, instance: Instance): void {
  if (instance.state === "running" && instance.items !== undefined) {
    if (!instance.run.activated.has(instance.task)) activateItems(state, instance);
    return finishIfItemsHave(state, instance);
  }
  if (instance.state !== "pending") return;
  const outcome = ruleOutcome(instance);
  if (outcome === "run") activate(state, instance);
  else if (outcome !== "wait") ruleOut(state, instance, outcome);
}
