// Work that changes no task's state: callbacks, alerts and asset updates. Each is stored, and run at least once.
import { backoffMs, doubling } from "../../engine/kernel/time/backoff.ts";
import type { ExchangeRequest, Job, LeasedJob } from "../../contract/protocol.ts";
import { dueRange, firstTime, listJson, NEVER, putJson, readJson, sortable } from "../../engine/kernel/store.ts";
import { copiesForLookAlikes, readdress } from "./alert-routing.ts";
import { keys } from "./keys.ts";
import type { Lane } from "./lane.ts";
import type { DagState } from "./state.ts";
import { readParams } from "./params.ts";

/** A consumer stops waiting for a job after this time, so its lease needs no heartbeat. */
export const JOB_TIMEOUT_MS = 30_000;
const JOB_LEASE_MS = JOB_TIMEOUT_MS + 15_000;
const RETRY = doubling(5_000, 3_600_000);
/** An alert is tried for about three days. A callback is tried again only when it is lost, and may be what crashes. */
const MAX_ATTEMPTS: Record<Job["type"], number> = {
  alert: 80,
  asset: NEVER,
  taskCallback: 10,
  runCallback: 10,
  ping: 1,
};

interface StoredJob {
  job: Job;
  attempts: number;
  /** The life of the object in which an alert was made. Missing in a copy. */
  life?: number;
  /** The run whose params the job gets when it is handed out: large ones are not copied into every job. */
  paramsOf?: number;
}

function store(state: DagState, lane: Lane, dueAt: number, stored: StoredJob): string {
  const key = `${keys.jobs(lane.name)}${sortable(dueAt)}/${sortable(state.nextId())}`;
  putJson(state.store, key, stored);
  lane.jobsDueAt = Math.min(lane.jobsDueAt, dueAt);
  return key;
}

export function addJob(state: DagState, job: Job, options: { lane?: string; paramsOf?: number } = {}): void {
  const { lane, paramsOf } = options;
  if (lane !== undefined && !state.meta.jobLanes.includes(lane)) {
    state.meta.jobLanes.push(lane);
    state.metaChanged = true;
  }
  store(state, state.lane(lane), state.now, {
    job,
    attempts: 0,
    paramsOf,
    life: job.type === "alert" ? state.life : undefined,
  });
}

export function findNextJob(state: DagState, lane: Lane): void {
  lane.jobsDueAt = firstTime(state.store, keys.jobs(lane.name));
}

function withParams(state: DagState, { job, paramsOf }: StoredJob): Job | undefined {
  if (paramsOf === undefined) return job;
  const params = readParams(state, { seq: paramsOf });
  if (params === undefined) return undefined;
  if (job.type === "runCallback") return { ...job, params };
  return job.type === "taskCallback" ? { ...job, lease: { ...job.lease, run: { ...job.lease.run, params } } } : job;
}

export function claimJobs(state: DagState, lane: Lane, limit: number): LeasedJob[] {
  if (lane.jobsDueAt > state.now || limit <= 0) return [];
  const leased: LeasedJob[] = [];
  for (const [key, stored] of listJson<StoredJob>(state.store, dueRange(keys.jobs(lane.name), state.now, limit))) {
    state.store.delete(key);
    const job = withParams(state, stored);
    const moved = job?.type === "alert" ? readdress(state, job) : undefined;
    if (moved) for (const copy of moved) store(state, lane, state.now, { job: copy, attempts: 0 });
    else if (job && stored.attempts < MAX_ATTEMPTS[job.type]) {
      leased.push({
        key: store(state, lane, state.now + JOB_LEASE_MS, { ...stored, attempts: stored.attempts + 1 }),
        job,
      });
    } else {
      const cause = job ? `not done after ${stored.attempts} attempts` : "its run was deleted";
      state.effects.warnings.push({ event: "job_dropped", fields: { type: stored.job.type, cause } });
    }
  }
  findNextJob(state, lane);
  return leased;
}

export function finishJobs(state: DagState, lane: Lane, results: ExchangeRequest["jobResults"]): void {
  if (results.length === 0) return;
  for (const { key, error } of results) {
    const stored = readJson<StoredJob>(state.store, key);
    if (!stored) continue;
    state.store.delete(key);
    if (error !== undefined) store(state, lane, state.now + backoffMs(RETRY, stored.attempts - 1), stored);
    else if (stored.job.type === "ping") state.effects.ended.push(stored.job.id);
    else if (stored.job.type === "alert" && (stored.life ?? state.life) !== state.life) {
      for (const job of copiesForLookAlikes(state, stored.job)) store(state, lane, state.now, { job, attempts: 0 });
    }
  }
  findNextJob(state, lane);
}
