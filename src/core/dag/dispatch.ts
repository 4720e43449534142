// Getting a consumer to come: a ticket on the queue, and a runner when the ticket is overdue.
import { backoffMs, doubling } from "../../engine/kernel/time/backoff.ts";
import { limits } from "../../contract/limits.ts";
import { SYSTEM_DAG } from "../../engine/kernel/names.ts";
import { MESSAGE_VERSION, type ExchangeReply, type ExchangeRequest } from "../../contract/protocol.ts";
import { NEVER } from "../../engine/kernel/store.ts";
import type { Lane } from "./lane.ts";
import { noticesDueAt } from "./notices.ts";
import type { DagState } from "./state.ts";

/** A ticket is overdue this long after the quickest pick-up seen lately, and after 5 s at most. */
const OVERDUE_MS = 500;
const MOST_OVERDUE_MS = 5_000;
const PICKUP_WINDOW_MS = 60_000;
/** Fewer pick-ups than this say more about one slow task than about the queue. */
const PICKUP_SAMPLES = 3;
/** A ticket that has not come back by then is taken for lost. */
const RESEND = doubling(5_000, 30_000);
const MAX_TICKETS = 32;
/** A consumer with quick tasks checks in well within this time. */
const EXPECT_MS = 400;
/** For this long after a consumer called its tasks slow, work is spread over further invocations. */
const SLOW_MS = 5_000;
/** So many that each has work for this long, or for all its slots. */
const DRAIN_MS = 500;
/** A runner that has not begun by then no longer counts. */
const RUNNER_START_MS = 2_000;
/** How long a reply may be held for the next work. That costs a fraction of what a ticket or a new runner does. */
export const STANDBY_MS = { queue: 20, runner: 200 } as const;

export function notePickup(state: DagState, lane: Lane, sentAtMs: number): void {
  const { now } = state;
  const delayMs = (state.queueDelayMs = Math.max(0, now - sentAtMs));
  if (now - lane.pickups.since > PICKUP_WINDOW_MS) {
    if (lane.pickups.count >= PICKUP_SAMPLES) lane.quickestPickupMs = lane.pickups.quickestMs;
    lane.pickups = { since: now, count: 0, quickestMs: NEVER };
  }
  lane.pickups.count++;
  lane.pickups.quickestMs = Math.min(lane.pickups.quickestMs, delayMs);
  lane.quickestPickupMs = Math.min(lane.quickestPickupMs, delayMs);

  lane.resends = 0;
  lane.tickets = Math.max(0, lane.tickets - 1);
  if (lane.tickets === 0) lane.ticketsSince = lane.resendAt = NEVER;
}

export const isEmpty = (reply: ExchangeReply): boolean =>
  reply.leases.length + reply.jobs.length + reply.notices.length === 0;

export function noteReply(state: DagState, lane: Lane, request: ExchangeRequest, reply: ExchangeReply): void {
  const { consumerId } = request;
  const leaves = isEmpty(reply) && request.held.length === 0;
  if (request.quick && !isEmpty(reply) && !reply.alone) lane.expected.set(consumerId, state.now + EXPECT_MS);
  else lane.expected.delete(consumerId);
  if (!request.quick || reply.alone) {
    lane.slowAt = state.now;
    lane.slowTaskMs = request.taskMs ?? NEVER;
  }
  if (leaves) lane.idleAt = state.now;
  if (request.ranOn !== "runner") return;
  if (leaves) state.runners.delete(consumerId);
  else state.runners.set(consumerId, { at: state.now, begun: true });
}

function sendTickets(state: DagState, lane: Lane, wanted: number): void {
  const { now, dagId } = state;
  if (lane.resendAt <= now) {
    lane.tickets = 0;
    lane.resends++;
  }
  if (lane.tickets === 0) {
    lane.brisk = now - lane.idleAt < STANDBY_MS.queue;
    lane.ticketsSince = Math.min(lane.ticketsSince, now);
    lane.resendAt = now + backoffMs(RESEND, lane.resends);
  }
  for (; lane.tickets < Math.min(wanted, MAX_TICKETS); lane.tickets++) {
    state.effects.tickets.push({ v: MESSAGE_VERSION, type: "ticket", dagId, lane: lane.name, sentAtMs: now });
  }
}

/** Returns when to look again. */
function startRunners(state: DagState, lane: Lane, wanted: number): number {
  const { now, runners, settings } = state;
  // A routed task never runs anywhere else, and a ping is there to test the queue.
  if (lane.name !== "" || state.dagId === SYSTEM_DAG || settings.maxRunners === 0) return NEVER;
  const overdueAt = lane.ticketsSince + Math.min(lane.quickestPickupMs + OVERDUE_MS, MOST_OVERDUE_MS);
  if (now < overdueAt) return overdueAt;

  let starting = 0;
  for (const [id, { at, begun }] of runners) {
    if (now - at >= (begun ? settings.leaseMs : RUNNER_START_MS)) runners.delete(id);
    else if (!begun) starting++;
  }
  for (; starting < wanted && runners.size < settings.maxRunners; starting++) {
    const id = state.randomId();
    runners.set(id, { at: now, begun: false });
    state.effects.runners.push(id);
  }
  return now + RUNNER_START_MS;
}

export function workDueAt(state: DagState, lane: Lane): number {
  if (lane.readyCount > 0) return state.now;
  return Math.min(lane.jobsDueAt, lane.name === "" ? noticesDueAt(state) : NEVER);
}

/** Calls for as many consumers as the lane's work needs, and returns when to look again. */
export function dispatch(state: DagState, lane: Lane): number {
  const dueAt = workDueAt(state, lane);
  if (dueAt > state.now) return dueAt;
  for (const [id, until] of lane.expected) {
    if (until > state.now) return until;
    lane.expected.delete(id);
  }
  const isSlow = state.now - lane.slowAt < SLOW_MS;
  const tasksEach = limits.tasksInFlight * Math.max(1, DRAIN_MS / Math.max(1, lane.slowTaskMs));
  const wanted = isSlow ? Math.max(1, Math.ceil(lane.readyCount / tasksEach)) : 1;
  sendTickets(state, lane, wanted);
  return Math.min(lane.resendAt, startRunners(state, lane, wanted));
}
