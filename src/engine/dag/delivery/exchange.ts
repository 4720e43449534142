// Report and claim, in one call.
import {
  LEASE_RENEWAL,
  PROTOCOL_VERSION,
  type ExchangeReply,
  type ExchangeRequest,
  type InstanceAddress,
  type LogChunk,
} from "../../../contract/protocol.ts";
import { Refusal } from "../../kernel/refusal.ts";
import type { Dag } from "../dag.ts";
import { advance } from "../settle.ts";
import { isEmptyReply } from "../work/dispatcher.ts";
import { claim } from "./claim.ts";
import { workDueAt } from "./dispatch.ts";
import { finishJobs } from "./job-leases.ts";
import { leased } from "./leased.ts";
import { learnFrom, leaseMsFor } from "./pacing.ts";
import { applyReport } from "./reports.ts";

/** Returns the tokens that are no longer valid. */
function renewLeases(dag: Dag, held: InstanceAddress[]): number[] {
  const revoked: number[] = [];
  for (const address of held) {
    const instance = leased(dag, address);
    if (!instance?.lease) revoked.push(address.token);
    else if (instance.lease.expiresAt - dag.now < leaseMsFor(dag, instance) * LEASE_RENEWAL) {
      dag.runs.edit(instance);
      instance.lease.expiresAt = dag.now + leaseMsFor(dag, instance);
    }
  }
  return revoked;
}

/** Logs are kept whatever became of the lease: what a cancelled task last said is worth having. */
function applyLogs(dag: Dag, chunk: LogChunk): void {
  const { runId, bytes, ...record } = chunk;
  const header = dag.runs.header(runId);
  if (!header || header.seq > chunk.token) return;
  dag.outbox.add({ kind: "log", dagId: dag.id, runSeq: header.seq, ...record });
  const instance = leased(dag, chunk);
  if (instance) dag.runs.edit(instance).tries.loggedBytes = Math.max(instance.tries.loggedBytes, bytes);
}

export function exchange(dag: Dag, request: ExchangeRequest): ExchangeReply {
  const { lane, ticketSentAtMs } = request;
  if (request.v < PROTOCOL_VERSION) {
    // It would give items other idempotency keys. Its results count, and it gets no more work.
    if (ticketSentAtMs !== undefined) throw new Refusal("conflict", "Deploy this Worker with the scheduler's Bide.");
    request = { ...request, want: 0, canWait: false };
  }
  const dispatcher = dag.dispatchers.get(lane);
  if (ticketSentAtMs !== undefined) {
    const delayMs = Math.max(0, dag.now - ticketSentAtMs);
    dag.standing.noteQueueDelay(delayMs);
    dag.lessons.notePickup(lane, delayMs);
    dispatcher?.notePickup(request.tickets ?? 1);
  }
  for (const { name, seq, behind } of request.acks) {
    dag.notices.acknowledge(name, seq);
    if (behind) dag.backstops.watchUntilCaughtUp(name);
  }
  const cpuMs = learnFrom(dag, request);
  for (const chunk of request.logs) applyLogs(dag, chunk);
  for (const report of request.reports) applyReport(dag, report);
  finishJobs(dag, lane, request.jobResults);
  const revoked = renewLeases(dag, request.held);
  advance(dag);
  const reply = claim(dag, request, revoked, cpuMs);
  if (isEmptyReply(reply) && revoked.length === 0 && workDueAt(dag, lane) > dag.now) dispatcher?.offerStandby(request);
  return reply;
}
