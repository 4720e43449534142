import { NEVER } from "../../kernel/storage/store.ts";
import type { Dag } from "../dag.ts";
import { behindLive, channels } from "../model/channels.ts";
import { queuedStatus, type Instance } from "../model/run.ts";
import type { Status } from "../model/status.ts";
import { checkTransition, type Transition } from "../model/transitions.ts";
import { waits, type WaitInput, type WaitKind, type WaitRow } from "../waits/table.ts";

/** Far longer than it takes to ask a pool and be parked. */
const REALLY_RUNNING_MS = 2_000;
/** By then the pool has taken its slot back by itself. */
const LONGEST_KEPT_MS = 60_000;

/** Every change of an instance's state goes through here, and is checked against the table of transitions. */
export function move(dag: Dag, instance: Instance, transition: Transition, status: Status): void {
  checkTransition(transition, instance.status, status);
  dag.runs.setStatus(instance, status);
}

const transitionInto = { waiting: "wait", up_for_retry: "retry", up_for_reschedule: "reschedule" } as const;

export function beginWait<Kind extends WaitKind>(
  dag: Dag,
  instance: Instance,
  kind: Kind,
  input: WaitInput<Kind>,
): void {
  const row = waits[kind] as WaitRow<WaitInput<Kind>>;
  const wait = { kind, since: dag.now, ...row.begin(instance, dag.now, input) };
  move(dag, instance, transitionInto[row.state], { phase: "waiting", wait });
}

/** Without a look at its task's `concurrency`. */
export function makeReady(dag: Dag, instance: Instance): void {
  move(dag, instance, instance.lease ? "giveBack" : "ready", queuedStatus(instance));
}

/**
 * One that a pool has woken gives that slot back if it stands behind code that runs. Behind instances that only go to
 * ask the pool it keeps it, or they would all go round the two lines for ever.
 */
function waitForConcurrency(dag: Dag, instance: Instance): void {
  const { now, slots } = dag;
  const { wait, guards, shape } = instance;
  const since = wait?.kind === "concurrency" ? wait.since : now;
  const keeps = guards?.pool !== undefined && now - since < LONGEST_KEPT_MS;
  const givesBack = keeps && !slots.hasFree(shape.id) && slots.isInUseSince(shape.id, now - REALLY_RUNNING_MS);
  if (givesBack && guards.pool !== undefined) {
    dag.notices.add(guards.pool, { runId: instance.run.header.runId, ...instance.ref, token: guards.token });
    dag.runs.edit(instance).guards = { ...guards, pool: undefined };
  }
  beginWait(dag, instance, "concurrency", { since, dueAt: keeps && !givesBack ? now + REALLY_RUNNING_MS : NEVER });
}

/** Makes an instance ready for a consumer, or puts it in line for its task's `concurrency`. */
export function enqueue(dag: Dag, instance: Instance): void {
  const needsSlot = instance.spec?.concurrency !== undefined && !instance.lease;
  if (needsSlot && !dag.slots.hasSpare(instance.shape.id)) waitForConcurrency(dag, instance);
  else makeReady(dag, instance);
}

/** The instance that has waited longest on a channel. */
export function firstOn(dag: Dag, channel: string): Instance | undefined {
  const entry = dag.runs.channels.first(channel);
  if (!entry) return undefined;
  const run = dag.runs.get(entry.runId);
  const isFormat1 = run.header.format === undefined;
  dag.runs.wake(run);
  // Waking a run of format 1 has listed it anew, by its pages.
  if (isFormat1) return firstOn(dag, channel);
  const instance = run.page(entry.page)?.firstOn(channel);
  if (!instance) throw new Error(`The channel "${channel}" lists the run "${entry.runId}", which has nothing on it.`);
  return instance;
}

export function fillSlots(dag: Dag): void {
  dag.slots.drainFreed((taskId) => {
    const channel = channels.concurrency(taskId);
    while (dag.slots.hasFree(taskId)) {
      const next = firstOn(dag, channel) ?? firstOn(dag, behindLive(channel));
      if (!next) return;
      makeReady(dag, next);
    }
  });
}
