// From `pending` to under way: trigger rules, mapping, sleeps, events and `concurrency`.
import { limits } from "../limits.ts";
import { isTaskFinished } from "../states.ts";
import { applyTriggerRule, type RuleOutcome } from "../trigger-rules.ts";
import { fail, finish } from "./endings.ts";
import { Instance } from "./instance.ts";
import { channels, keys } from "./keys.ts";
import { blockedByPast } from "./past.ts";
import { addWeight, hasRoom, wakeRunById } from "./residency.ts";
import { countStates } from "./run.ts";
import type { DagState } from "./state.ts";
import { move, runsOn, wait } from "./transition.ts";
import { openTry } from "./tries.ts";
import { outputBytes, readList, writeOutput } from "./values.ts";

export function failUndefined(state: DagState, instance: Instance): void {
  const message =
    `Task "${instance.shape.id}" is in the graph that this run started with, but the deployed code of DAG ` +
    `"${state.dagId}" no longer defines it in that form. Deploy it again and clear the task, or mark the task.`;
  fail(state, instance, "TaskNotDefined", message);
}

const hasSlot = (state: DagState, taskId: string): boolean =>
  (state.slotsUsed.get(taskId) ?? 0) < (state.specs.get(taskId)?.concurrency ?? Infinity);

/** Makes an instance ready for a consumer, or puts it in line for its task's `concurrency`. */
export function enqueue(state: DagState, instance: Instance): void {
  const taskId = instance.shape.id;
  const limited = instance.spec?.concurrency !== undefined && !instance.isLeased;
  // A slot that this commit has freed belongs to those who were already waiting.
  if (limited && (!hasSlot(state, taskId) || state.freedTasks.has(taskId))) {
    wait(state, instance, { kind: "concurrency", channel: channels.concurrency(taskId) });
  } else move(state, instance, "queued");
}

function firstOn(state: DagState, channel: string): Instance | undefined {
  const [runId] = runsOn(state, channel, 1);
  return runId === undefined ? undefined : wakeRunById(state, runId).channels.get(channel)?.values().next().value;
}

export function fillSlots(state: DagState): void {
  for (const taskId of state.freedTasks) {
    while (hasSlot(state, taskId)) {
      const next = firstOn(state, channels.concurrency(taskId));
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

function expand(state: DagState, parent: Instance, source: Instance): void {
  const { run } = parent;
  const from = `Task "${parent.shape.id}" maps over the output of "${source.shape.id}"`;
  const bytes = outputBytes(source);
  if (bytes > limits.inputBytes) {
    return fail(state, parent, "MappingError", `${from}, which is ${bytes} bytes. The limit is ${limits.inputBytes}.`);
  }
  const list = readList(state, source);
  if (!list) return fail(state, parent, "MappingError", `${from}, which is not an array.`);
  if (list.length > limits.mappedItems) {
    const message = `${from}, which has ${list.length} items. The limit is ${limits.mappedItems}.`;
    return fail(state, parent, "MappingError", message);
  }

  const items = run.items.get(parent.task) ?? [];
  addWeight(state, run, Math.max(0, list.length - items.length));
  while (items.length < list.length) items.push(new Instance(run, parent.task, items.length));
  run.items.set(parent.task, items);
  run.activated.delete(parent.task);
  const mapped = { items: list.length, storedItems: items.length, mappedFrom: source.clears ?? 0 };
  move(state, parent, "running", { ...mapped, startedAt: state.now, deadlineAt: undefined });
  state.toEvaluate.add(parent);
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
    if (instance.wait?.channel === channels.room || hasRoom(state))
      return expand(state, instance, instance.run.task(each));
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

function evaluateItems(state: DagState, parent: Instance): void {
  const items = parent.run.itemsOf(parent);
  const { activated } = parent.run;
  if (!activated.has(parent.task)) for (const item of items) if (item.state === "pending") activate(state, item);
  activated.add(parent.task);
  // From the end, since items mostly finish in order.
  if (items.findLast((item) => !isTaskFinished(item.state))) return;
  const { failed = 0, cancelled = 0 } = countStates(items);
  const blocked = items.filter((item) => item.outage);
  const outage = blocked.length > 0 && blocked.length >= failed ? true : undefined;
  if (failed > 0) finish(state, parent, "failed", { note: `${failed} of ${items.length} items failed`, outage });
  else if (cancelled > 0) finish(state, parent, "cancelled");
  else if (outage) finish(state, parent, "skipped", { note: blocked[0]?.note, outage });
  else finish(state, parent, "success");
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
  if (instance.state === "running" && instance.items !== undefined) return evaluateItems(state, instance);
  if (instance.state !== "pending") return;
  const outcome = ruleOutcome(instance);
  if (outcome === "run") activate(state, instance);
  else if (outcome !== "wait") {
    const outage = instance.shape.upstream.some((task) => instance.run.task(task).outage) || undefined;
    finish(state, instance, outcome, { ruledOut: true, outage });
  }
}
