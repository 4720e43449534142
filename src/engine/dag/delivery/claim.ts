// Handing ready work to a consumer.
import type { ExchangeReply, ExchangeRequest } from "../../../contract/protocol.ts";
import type { Dag } from "../dag.ts";
import { firstReadyPage } from "../memory/away.ts";
import type { Instance } from "../model/run.ts";
import type { Lane } from "../work/lane.ts";
import { EXPRESS_RUNNER } from "../work/runners.ts";
import { claimJobs } from "./job-leases.ts";
import { Allowance, isUrgent } from "./pacing.ts";
import { Parcel } from "./parcel.ts";

/** Runs that were set aside come back when there is room, or else when the lane has nothing better. */
function recallAside({ lanes, runs, sizes, commit }: Dag, laneName: string): void {
  const isWanted = (): boolean =>
    lanes.get(laneName).count === 0 || (runs.load.weight < sizes.memory / 2 && commit.mayTakeMore());
  for (let runId; lanes.hasRunsAside && isWanted() && (runId = lanes.takeAside(laneName));) {
    const run = runs.find(runId);
    if (run?.header.state === "running") runs.wake(run);
  }
}

function nextIn(dag: Dag, lane: Lane): Instance | undefined {
  const next = lane.next();
  if (!next || next.status.phase === "queued") return next;
  dag.runs.wakePage(firstReadyPage(dag.store, next));
  return nextIn(dag, lane);
}

/** Returns whether the parcel's one lease must have the invocation to itself. */
function takeLoner(dag: Dag, request: ExchangeRequest, parcel: Parcel, allowance: Allowance): boolean {
  if (!request.idle || request.runnerId === EXPRESS_RUNNER) return false;
  const lane = dag.lanes.get(request.lane);
  const suspect = lane.nextAlone();
  const next = suspect && allowance.fits(suspect) ? suspect : nextIn(dag, lane);
  if (!next || (next !== suspect && !(allowance.needsSolitude(next) && allowance.fits(next)))) return false;
  if (next !== suspect) lane.countTurn();
  parcel.add(next);
  return parcel.leases.length > 0;
}

function fill(dag: Dag, { lane: name, runnerId }: ExchangeRequest, parcel: Parcel, allowance: Allowance): void {
  const lane = dag.lanes.get(name);
  for (let next; parcel.length < dag.sizes.replyLength && (next = nextIn(dag, lane));) {
    if (!allowance.fits(next) || allowance.needsSolitude(next)) return;
    if (runnerId === EXPRESS_RUNNER && !isUrgent(dag, lane, next)) return;
    allowance.take(next);
    lane.countTurn();
    parcel.add(next);
  }
}

/** `cpuMs` is what the consumer has computed since its last reply. */
export function claim(dag: Dag, request: ExchangeRequest, revoked: number[], cpuMs: number): ExchangeReply {
  const { lane, want } = request;
  const { leaseMs } = dag.settings;
  const parcel = new Parcel(dag, request);
  const allowance = new Allowance(dag, request, cpuMs);
  if (want > 0) recallAside(dag, lane);
  const alone = want > 0 && takeLoner(dag, request, parcel, allowance);
  const jobs = alone ? [] : claimJobs(dag, lane, allowance.freeSlots, parcel);
  allowance.takeJobs(jobs.length);
  if (!alone && want > 0) fill(dag, request, parcel, allowance);

  const notices = dag.notices.takeDeliveries(parcel.asksGuards);
  const reply: ExchangeReply = { leases: parcel.leases, jobs, revoked, notices, atMs: dag.now, leaseMs };
  if (parcel.leases.length + jobs.length > 0) reply.urls = dag.standing.urlParts(dag.randomId);
  if (parcel.values) reply.values = parcel.values;
  if (parcel.asksGuards || notices.length > 0) reply.pools = dag.usedPools;
  if (cpuMs > 0) reply.cpuMs = cpuMs;
  if (alone) reply.alone = true;
  if (allowance.isSlow) reply.slow = true;
  if (dag.lanes.hasWork(lane)) reply.more = true;
  dag.dispatchers.get(lane)?.noteReply(request, reply, Math.max(leaseMs, parcel.longestLeaseMs));
  return reply;
}
