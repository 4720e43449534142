// Handing ready work to a consumer.
import type { ExchangeReply, ExchangeRequest } from "../../../contract/protocol.ts";
import type { Dag } from "../dag.ts";
import type { Instance } from "../model/run.ts";
import { firstReadyPage } from "../storage/away.ts";
import type { Lane } from "../work/lane.ts";
import { claimJobs } from "./job-leases.ts";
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

export function claim(dag: Dag, request: ExchangeRequest, revoked: number[]): ExchangeReply {
  const { want, freeSlots } = request;
  const lane = dag.lanes.get(request.lane);
  const parcel = new Parcel(dag, request);
  const fits = (instance: Instance | undefined): instance is Instance =>
    instance !== undefined && (instance.spec?.timeoutMs ?? 0) <= request.timeLeftMs;
  if (want > 0) recallAside(dag, request.lane);

  const suspect = request.idle && want > 0 ? lane.nextAlone() : undefined;
  if (fits(suspect)) parcel.add(suspect);
  const alone = parcel.leases.length > 0;
  const jobs = alone ? [] : claimJobs(dag, request.lane, Math.min(want, freeSlots), parcel);

  while (!alone && parcel.length < dag.sizes.replyLength && parcel.leases.length + jobs.length < want) {
    const next = nextIn(dag, lane);
    // A pool's slots come back only with a report, so claiming ahead would just park the rest.
    if (!fits(next) || (next.spec?.pool !== undefined && parcel.leases.length + jobs.length >= freeSlots)) break;
    lane.countTurn();
    parcel.add(next);
  }

  const reply: ExchangeReply = {
    leases: parcel.leases,
    jobs,
    revoked,
    notices: dag.notices.takeDeliveries(parcel.asksGuards),
  };
  if (Object.keys(parcel.values).length > 0) reply.values = parcel.values;
  if (alone) reply.alone = true;
  if (dag.lanes.hasWork(request.lane)) reply.more = true;
  dag.dispatchers.get(request.lane)?.noteReply(request, reply);
  dag.runners.noteReply(request, reply);
  return reply;
}
