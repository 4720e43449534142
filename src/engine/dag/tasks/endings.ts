// How an instance ends, or is taken back to its beginning.
import { endStates } from "../../../contract/states.ts";
import type { ErrorView } from "../../../contract/views/common.ts";
import type { InstanceRef } from "../../../contract/views/instance.ts";
import { clip } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import type { Instance } from "../model/run.ts";
import { PENDING, type Ended } from "../model/status.ts";
import { countIn } from "../model/tally.ts";
import type { Transition } from "../model/transitions.ts";
import { Tries } from "../model/tries.ts";
import { callOffRuns, clearSteps } from "../steps/forget.ts";
import { recheckSuccessor } from "../waits/past.ts";
import { addCallback, announceUpdates } from "./follow-ups.ts";
import { move } from "./move.ts";
import { noteStopping } from "./teardowns.ts";
import { closeTry } from "./try-records.ts";

export type End = Omit<Ended, "phase"> & { error?: ErrorView };

/** Frees whatever a circuit or a pool holds for an instance that no report has ended. */
export function releaseGuards(dag: Dag, instance: Instance, graceUntilMs?: number): void {
  const { guards, lease, run } = instance;
  const token = lease?.token ?? guards?.token;
  if (token === undefined) return;
  for (const name of new Set([guards?.circuit, guards?.pool, ...(lease?.asks ?? [])])) {
    if (name !== undefined) dag.notices.add(name, { runId: run.header.runId, ...instance.ref, token, graceUntilMs });
  }
  dag.runs.edit(instance).guards = undefined;
}

/** Takes away a lease or a parked place. Code that may still be running keeps its slots until it reports or its lease would end. */
export function interrupt(dag: Dag, instance: Instance): void {
  const { spec, lease } = instance;
  const until = dag.now + dag.settings.leaseMs;
  releaseGuards(dag, instance, lease && until);
  if (!lease) return;
  if (instance.runsCode) dag.runs.edit(instance).tries.open(lease.claimedAt);
  if (instance.run.graph.pairs.length > 0) noteStopping(dag, instance.run, lease.token, until);
  if (spec?.concurrency !== undefined) dag.slots.keepForRevoked({ token: lease.token, taskId: spec.id, until });
}

/** Sets the final state, and no more. */
export function close(dag: Dag, instance: Instance, transition: Transition, { error, ...ended }: End): void {
  const { run, parent, tries } = dag.runs.edit(instance);
  // After a failure of its own, a clear goes on waiting for the same children.
  if (instance.steps)
    callOffRuns(dag, instance, { keepsChildren: transition === "report" && ended.state === "failed" });
  instance.times = instance.guards = undefined;
  tries.endedAt = dag.now;
  if (error) tries.error = { ...error, message: clip(error.message) };
  move(dag, instance, transition, { phase: "ended", ...ended });
  if (instance.items) instance.items.stamp = dag.nextId();
  if (instance.isItem) {
    const { items } = parent;
    if (!items || !ended.outage || items.all.outages > 1) return;
    dag.runs.edit(parent);
    items.outageNote = ended.note;
  } else if (dag.dependsOnPast) {
    dag.commit.mayBeStuck.add(run);
    if (instance.spec?.dependsOnPast) recheckSuccessor(dag, run.header);
  }
}

/** Ends an instance, and sets off what follows from that. */
export function finish(dag: Dag, instance: Instance, transition: Transition, end: End): void {
  close(dag, instance, transition, end);
  if (end.state === "failed") addCallback(dag, instance, "onFailure");
  if (end.state === "success") addCallback(dag, instance, "onSuccess");
  const { toEvaluate } = dag.commit;
  if (instance.isItem) return void toEvaluate.add(instance.parent);
  if (end.state === "success") announceUpdates(dag, instance);
  const { run } = instance;
  for (const next of run.graph.downstream[instance.position] ?? []) toEvaluate.add(run.task(next));
  for (const { setup, between } of run.graph.pairs)
    if (setup === instance.position) for (const next of between) toEvaluate.add(run.task(next));
  // It was the run's last.
  if (run.unfinishedTasks === 0) toEvaluate.add(instance);
}

/** Fails an instance for a cause other than its own error, so with no retry and no count against a circuit. */
export function giveUp(dag: Dag, instance: Instance, error: ErrorView): void {
  finish(dag, instance, "giveUp", { state: "failed", error });
}

/** Fails an instance for want of an input, so that a repair upstream runs it again. */
export function block(dag: Dag, instance: Instance, error: ErrorView): void {
  finish(dag, instance, "giveUp", { state: "failed", error, ruledOut: true });
}

export function cancelInstance(dag: Dag, instance: Instance): void {
  interrupt(dag, instance);
  close(dag, instance, "cancel", { state: "cancelled" });
}

/** Returns the items that it has cancelled. */
export function cancelItems(dag: Dag, parent: Instance): InstanceRef[] {
  if (!parent.items || countIn(parent.items.all, endStates) === parent.items.length) return [];
  const open = parent.run.itemsOf(parent).filter((item) => !item.ended);
  for (const item of open) cancelInstance(dag, item);
  dag.runs.doneWithItems(parent);
  return open.map((item) => item.ref);
}

/** For a result that a clear or a mark takes back, or a try that it ends. */
export function withdraw(dag: Dag, instance: Instance): void {
  interrupt(dag, instance);
  closeTry(dag, instance, instance.ended?.state ?? "cancelled");
  dag.values.deleteOutput(instance);
}

/** Back to `pending` with a fresh retry budget. Its tries go on counting, and its old token is void. */
export function resetInstance(dag: Dag, instance: Instance): void {
  clearSteps(dag, instance);
  withdraw(dag, instance);
  dag.values.deleteListParts(instance);
  dag.runs.edit(instance);
  instance.tries = new Tries(instance.tries.count);
  instance.times = instance.guards = instance.items = instance.urlsFor = undefined;
  instance.clears++;
  move(dag, instance, "clear", PENDING);
}
