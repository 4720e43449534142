// Getting a consumer to come: a ticket on the queue, and runners where they are worth their price.
import { limits } from "../../../contract/limits.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import type { Dag } from "../dag.ts";
import type { Instance } from "../model/run.ts";
import type { Dispatcher } from "../work/dispatcher.ts";
import type { Lane } from "../work/lane.ts";
import { OVERDUE_MS, overdueAfterMs } from "../work/lessons.ts";
import { RUNNER_START_MS } from "../work/runners.ts";
import { claim } from "./claim.ts";
import { isSlow, isUrgent } from "./pacing.ts";

/** Slow tasks are spread over so many invocations that each has work for this long, or for all its slots. */
const DRAIN_MS = 500;

// A runner's price and the delay that it saves are both counted in milliseconds of a runner's time.
/** A start is a written row and two requests. */
const START_PRICE_MS = 1_150;
/** A runner may share its isolate with an object, so longer computing is kept off it for as long as possible. */
const HARMLESS_CPU_MS = 1_000;
/** What a millisecond of delay is worth: for each task that it holds up, and for a caller or a slot that waits. */
const WORTH = { task: 1 / limits.tasksInFlight, waitedFor: 20 };
/** A queue that delivers within this time is as quick as a runner. */
const QUICK_QUEUE_MS = 50;
/** Of a queue that has not been timed. It may be a local one, so only a caller or a long backlog gets a runner. */
const UNTIMED_QUEUE_MS = 150;
/** A queue widens only when a batch ends, so a ticket behind a slow task is assumed to wait this much longer. */
const BEHIND_SLOW_TASK_MS = 13_000;

export function workDueAt(dag: Dag, lane: string): number {
  if (dag.lanes.hasWork(lane)) return dag.now;
  return Math.min(dag.jobs.dueAt(lane), lane === "" ? dag.notices.dueAt : NEVER);
}

export function serveStandbys(dag: Dag): void {
  for (const [lane, dispatcher] of dag.dispatchers) {
    const request = dispatcher.hasStandby && dispatcher.takeStandby(workDueAt(dag, lane) <= dag.now);
    if (request)
      dag.commit.effects.handoffs.push({ consumerId: request.consumerId, reply: claim(dag, request, [], 0) });
  }
}

/** How many consumers the queued instances could use, going by the task that is next. */
function wantedFor(dag: Dag, lane: Lane, dispatcher: Dispatcher, next: Instance): number {
  const cost = dag.lessons.costOf(next.shape.id);
  if (!(cost ? isSlow(cost) : dispatcher.hasSeenSlowTasks)) return 1;
  const { waitMs = NEVER, cpuMs = 0 } = cost ?? {};
  const byWaiting = limits.tasksInFlight * Math.max(1, DRAIN_MS / Math.max(1, waitMs));
  const byComputing = Math.max(1, (2 * DRAIN_MS) / Math.max(1, cpuMs));
  const tasksEach = Math.min(byWaiting, byComputing, dag.lessons.crowdLimit(next.shape.id));
  // More than these would only be parked.
  const pool = next.spec?.hasPoolKey ? undefined : next.spec?.pool;
  const slots = dag.usedPools.find(([name]) => name === pool)?.[1].slots ?? NEVER;
  return Math.ceil(Math.min(lane.count, 2 * slots) / tasksEach);
}

function sendTickets({ id: dagId, now, commit }: Dag, lane: string, count: number): void {
  for (let left = count; left > 0; left--) commit.effects.tickets.push({ type: "ticket", dagId, lane, sentAtMs: now });
}

/** How many tasks wait for `next` to start: those in its lane, or the items of the map that it belongs or leads to. */
function heldUpBy({ lessons }: Dag, lane: Lane, { run, parent, isItem, shape }: Instance): number {
  const { tasks, downstream } = run.graph;
  let count = Math.max(lane.count, isItem ? lessons.itemsOf(shape.id) : 0);
  for (const position of downstream[parent.position] ?? []) {
    const task = tasks[position];
    if (task?.each !== undefined) count = Math.max(count, lessons.itemsOf(task.id));
  }
  return count;
}

const holdsSlot = ({ slots }: Dag, { guards, spec, isItem }: Instance): boolean =>
  guards?.pool !== undefined || (isItem && spec?.concurrency !== undefined && !slots.hasFree(spec.id));

/** Whether runners should start now, and not only once the ticket is overdue: is the delay worth more than their price? */
function isWorthHurrying(
  dag: Dag,
  name: string,
  dispatcher: Dispatcher,
  wanted: number,
  next: Instance | undefined,
): boolean {
  const { waitMs = 0, cpuMs = 0 } = (next && dag.lessons.costOf(next.shape.id)) ?? {};
  const priceMs = START_PRICE_MS + waitMs + (cpuMs > HARMLESS_CPU_MS ? NEVER : cpuMs);
  const isBlocked = dispatcher.blockingCount > 0 || dag.lessons.isHeldUp(name);
  const behindMs = wanted > 1 ? BEHIND_SLOW_TASK_MS + waitMs : isBlocked ? BEHIND_SLOW_TASK_MS : 0;
  const delayMs = (dag.lessons.pickupMs(name) ?? UNTIMED_QUEUE_MS) + behindMs - QUICK_QUEUE_MS;
  const isWaitedFor = dispatcher.isAwaited || (next !== undefined && holdsSlot(dag, next));
  const worth =
    WORTH.task * (next ? heldUpBy(dag, dag.lanes.get(name), next) : 1) + (isWaitedFor ? WORTH.waitedFor : 0);
  return delayMs * worth > priceMs;
}

function dispatchLane(dag: Dag, name: string, dispatcher: Dispatcher): number {
  const { now } = dag;
  const { effects } = dag.commit;
  const dueAt = workDueAt(dag, name);
  if (dueAt > now) return dueAt;
  const lane = dag.lanes.get(name);
  const next = lane.next();
  const wanted = Math.max(1, lane.aloneCount + (next ? wantedFor(dag, lane, dispatcher, next) : 0));
  const expectedAt = wanted > 1 && next && dag.lessons.costOf(next.shape.id) ? undefined : dispatcher.expectedAt();
  if (expectedAt !== undefined) return expectedAt;

  if (dag.settings.maxRunners === 0 || !dag.hasRunners(name)) {
    sendTickets(dag, name, dispatcher.addTickets(wanted));
    return dispatcher.resendAt;
  }
  const pickupMs = dag.lessons.pickupMs(name) ?? 0;
  const overdueAt = Math.min(dispatcher.ticketsSince, now) + overdueAfterMs(pickupMs);
  const isTime = overdueAt <= now || isWorthHurrying(dag, name, dispatcher, wanted, next);
  if (!isTime && pickupMs > OVERDUE_MS) dag.outbox.putOff(overdueAt);
  for (const id of isTime ? dispatcher.runners.start(wanted, !next || isUrgent(dag, lane, next)) : [])
    effects.runners.push({ id, lane: name });
  sendTickets(dag, name, dispatcher.addTickets(Math.max(1, wanted - dispatcher.runners.startingCount)));
  return Math.min(dispatcher.resendAt, isTime ? now + RUNNER_START_MS : overdueAt);
}

/** Calls for as many consumers as the work needs, and returns when to look again. */
export function dispatch(dag: Dag): number {
  let at = NEVER;
  for (const [lane, dispatcher] of dag.dispatchers) at = Math.min(at, dispatchLane(dag, lane, dispatcher));
  return at;
}

export function noteAwaited(dag: Dag, waitMs: number): void {
  for (const dispatcher of dag.dispatchers.values()) dispatcher.noteAwaited(waitMs);
}
