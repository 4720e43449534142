// Report and claim, in one call.
import type { DagCommands, InputOf } from "../../contract/commands.ts";
import {
  MESSAGE_VERSION,
  type ExchangeReply,
  type ExchangeRequest,
  type InstanceAddress,
} from "../../contract/protocol.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { isTaskFinished } from "../../contract/states.ts";
import { enqueue } from "./activation.ts";
import { claim } from "./claim.ts";
import { isEmpty, notePickup, workDueAt } from "./dispatch.ts";
import { finishJobs } from "./jobs.ts";
import { acknowledge, notify, watchUntilCaughtUp } from "./notices.ts";
import { applyLogs } from "./logs.ts";
import { applyReport, isParked, leased } from "./reports.ts";
import { hasRoom, wakeRun } from "./residency.ts";
import { readRun } from "./run-storage.ts";
import { advance } from "./settle.ts";
import type { DagState } from "./state.ts";
import { touch } from "./transition.ts";

/** A lease is renewed, which is a write, only when less than this share of it is left. */
export const LEASE_RENEWAL = 2 / 3;

/** Returns the tokens that are no longer valid. */
function renewLeases(state: DagState, held: InstanceAddress[]): number[] {
  const { leaseMs } = state.settings;
  const revoked: number[] = [];
  for (const address of held) {
    const instance = leased(state, address);
    if (!instance) revoked.push(address.token);
    else if ((instance.dueAt ?? 0) - state.now < leaseMs * LEASE_RENEWAL) {
      instance.dueAt = state.now + leaseMs;
      touch(state, instance);
    }
  }
  return revoked;
}

export function exchange(state: DagState, request: ExchangeRequest): ExchangeReply {
  if (request.v < MESSAGE_VERSION) {
    // It would give items other idempotency keys. Its results count, and it gets no more work.
    if (request.ticketSentAtMs !== undefined)
      throw new Refusal("conflict", "Deploy this Worker with the scheduler's Bide.");
    request = { ...request, want: 0, canWait: false };
  }
  const lane = state.lane(request.lane);
  if (request.ticketSentAtMs !== undefined) notePickup(state, lane, request.ticketSentAtMs);
  for (const { name, seq, behind } of request.acks) {
    acknowledge(state, name, seq);
    if (behind) watchUntilCaughtUp(state, name);
  }
  for (const chunk of request.logs) applyLogs(state, chunk);
  for (const report of request.reports) applyReport(state, report);
  finishJobs(state, lane, request.jobResults);
  const revoked = renewLeases(state, request.held);
  advance(state);
  const reply = claim(state, lane, request, revoked);
  const hasNothing = isEmpty(reply) && revoked.length === 0 && workDueAt(state, lane) > state.now;
  // A runner stays while the queue is behind, or the next task would need a new one.
  const isWorthWaiting = request.ranOn === "runner" ? lane.tickets > 0 : lane.brisk;
  if (request.canWait && isWorthWaiting && !lane.standby && hasNothing) lane.newStandby = request;
  return reply;
}

/** Returns how many wake-ups it took before it ran out of room. */
export function wake(state: DagState, { name, instances }: InputOf<DagCommands["wake"]>): number {
  for (const [taken, address] of instances.entries()) {
    if (!state.runs.has(address.runId) && !hasRoom(state)) return taken;
    const run = readRun(state, address.runId);
    const instance = run && wakeRun(state, run).find(address.taskId, address.mapIndex);
    if (!instance || isTaskFinished(instance.state)) {
      // A slot or a probe's turn may have been set aside for it.
      notify(state, name, address);
    } else if (instance.token === address.token && instance.isLeased) {
      instance.woken = true;
      touch(state, instance);
    } else if (instance.token === address.token && isParked(instance)) enqueue(state, instance);
  }
  return instances.length;
}
