// Handing out jobs, and trying them again.
import { JOB_TIMEOUT_MS, type ExchangeRequest, type Job, type LeasedJob } from "../../../contract/protocol.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { backoffMs, doubling } from "../../kernel/time/backoff.ts";
import type { Dag } from "../dag.ts";
import type { StoredJob } from "../work/jobs.ts";
import { copiesForLookAlikes, readdress } from "./alerts.ts";
import { heldUntil, holdChannel } from "./channel-holds.ts";
import type { Parcel } from "./parcel.ts";

const JOB_LEASE_MS = JOB_TIMEOUT_MS + 15_000;
const RETRY = doubling(5_000, 3_600_000);
/** An alert is tried for about three days. A callback is tried again only when it is lost, and may be what crashes. */
const MAX_ATTEMPTS: Record<Job["type"], number> = {
  alert: 80,
  asset: NEVER,
  message: NEVER,
  taskCallback: 10,
  runCallback: 10,
};

function withParams({ job, paramsOf }: StoredJob, parcel: Parcel): Job | undefined {
  if (paramsOf === undefined) return job;
  const params = parcel.params(paramsOf);
  if (params === undefined) return undefined;
  if (job.type === "runCallback") return { ...job, params };
  return job.type === "taskCallback" ? { ...job, lease: { ...job.lease, run: { ...job.lease.run, params } } } : job;
}

export function claimJobs(dag: Dag, lane: string, limit: number, parcel: Parcel): LeasedJob[] {
  const { jobs, now } = dag;
  const leased: LeasedJob[] = [];
  for (const stored of jobs.takeDue(lane, limit)) {
    const job = withParams(stored, parcel);
    const moved = job?.type === "alert" ? readdress(dag, job) : undefined;
    const notBefore = heldUntil(dag, stored.job);
    if (moved) for (const copy of moved) jobs.put(lane, now, { job: copy, attempts: 0 });
    else if (notBefore > now) jobs.put(lane, notBefore, stored);
    else if (job && stored.attempts < MAX_ATTEMPTS[job.type]) {
      leased.push({ key: jobs.put(lane, now + JOB_LEASE_MS, { ...stored, attempts: stored.attempts + 1 }), job });
    } else {
      const cause = job ? `not done after ${stored.attempts} attempts` : "its run was deleted";
      dag.commit.effects.warnings.push({ event: "job_dropped", fields: { type: stored.job.type, cause } });
    }
  }
  return leased;
}

export function finishJobs(dag: Dag, lane: string, results: ExchangeRequest["jobResults"]): void {
  const { jobs, now, life } = dag;
  for (const { key, error, retryAfterMs } of results) {
    const stored = jobs.take(lane, key);
    if (!stored) continue;
    if (error !== undefined) {
      if (retryAfterMs) holdChannel(dag, stored.job, retryAfterMs);
      jobs.put(lane, Math.max(now + backoffMs(RETRY, stored.attempts - 1), heldUntil(dag, stored.job)), stored);
    } else if (stored.job.type === "alert" && (stored.life ?? life) !== life) {
      for (const job of copiesForLookAlikes(dag, stored.job)) jobs.put(lane, now, { job, attempts: 0 });
    }
  }
}
