// How much one consumer is given, from what its tasks have been seen to cost.
// On Cloudflare a Worker's clock stands still while it computes, so only the object can see how long that took.
import { limits } from "../../../contract/limits.ts";
import type { ExchangeRequest } from "../../../contract/protocol.ts";
import type { Dag } from "../dag.ts";
import type { Instance } from "../model/run.ts";
import type { Lane } from "../work/lane.ts";
import type { TaskCost } from "../work/lessons.ts";

/** One reply's tasks compute for about this long at most, so that heartbeats are not held up. */
const REPLY_CPU_MS = 1_000;
/** So that twelve of a task that has never run go out together. */
const UNKNOWN_CPU_MS = REPLY_CPU_MS / 12;
/** Half of the 30 s that an invocation has by default. */
const INVOCATION_CPU_MS = 15_000;
/** A task that waits this long is slow: more of them are not claimed ahead, but spread over further invocations. */
const SLOW_TASK_MS = 25;
/** Waiting this long costs a runner twenty tickets, and a ticket's time adds little to it. */
const LONG_TASK_MS = 20_000;
/** What is assumed of a task that has never finished, once it has proved slow. */
const UNFINISHED_MS = 1_000;
/** The most CPU time that Cloudflare can give, and some more. */
const LONGEST_SILENCE_MS = 330_000;

export const isSlow = (cost: TaskCost | undefined): boolean =>
  cost !== undefined && cost.waitMs + cost.cpuMs >= SLOW_TASK_MS;

/** Whether what is next in a lane has a time to keep, or is live work that a backfill would hold up. */
export const isUrgent = ({ runs: { load } }: Dag, lane: Lane, next: Instance): boolean =>
  lane.isNextPunctual || (!next.isBackfill && load.busyWeight(true) > load.busyWeight(false));

/**
 * A task that is known to compute for long, or keeps getting lost, has longer before it is taken for lost. So has one
 * that waits for long, up to twice the usual: renewing its lease and watching it is most of what it costs.
 */
export function leaseMsFor({ settings: { leaseMs }, lessons }: Dag, { shape, tries }: Instance): number {
  const cost = lessons.costOf(shape.id);
  const cpuMs = cost?.cpuMs ?? 0;
  const silenceMs = Math.max(
    cpuMs > leaseMs / 6 ? leaseMs + 2 * cpuMs : 0,
    Math.min(cost?.waitMs ?? 0, 2 * leaseMs),
    tries.losses > 1 ? leaseMs * 2 ** (tries.losses - 1) : 0,
  );
  return Math.max(leaseMs, Math.ceil(Math.min(silenceMs, LONGEST_SILENCE_MS)));
}

/** Returns how long the consumer has computed since its last reply. */
export function learnFrom(dag: Dag, { clock, reports, held, tasksSoFar, lane }: ExchangeRequest): number {
  const { lessons } = dag;
  const hiddenMs = clock ? Math.max(0, dag.now - clock.repliedAtMs - clock.seenMs) : 0;
  let executed = 0;
  for (const { waitMs } of reports) if (waitMs !== undefined) executed++;
  for (const { taskId, waitMs, outcome } of reports) {
    if (waitMs === undefined) continue;
    if (outcome.type === "crowded") lessons.noteCrowd(taskId, Math.max(1, Math.floor(tasksSoFar * 0.7)));
    else if (outcome.type === "error" && outcome.spentBudget) lessons.noteCrowd(taskId);
    lessons.noteExecution(taskId, waitMs, hiddenMs / executed);
  }
  // A heartbeat says only that those which are still running take at least so long.
  for (const { taskId } of executed === 0 ? held : []) {
    const { waitMs = UNFINISHED_MS, cpuMs = 0 } = lessons.costOf(taskId) ?? {};
    lessons.noteExecution(taskId, Math.max(waitMs, clock?.seenMs ?? 0), Math.max(cpuMs, hiddenMs / held.length));
  }
  if (hiddenMs > dag.settings.leaseMs / 6) extendLeases(dag, lane);
  return hiddenMs;
}

/** The same tasks are about to be silent for as long wherever else they run. */
function extendLeases(dag: Dag, lane: string): void {
  for (const run of dag.runs.resident()) {
    for (const instance of [...run.pages.values()].flatMap((page) => (page.pins > 0 ? page.instances : []))) {
      const { lease, spec } = instance;
      const until = lease && (spec?.queue ?? "") === lane ? lease.claimedAt + leaseMsFor(dag, instance) : 0;
      if (!lease || until <= lease.expiresAt) continue;
      dag.runs.edit(instance);
      lease.expiresAt = until;
    }
  }
}

/** What is left of one reply, and of its consumer's invocation, while it is filled. */
export class Allowance {
  /** Some of what it was given is known to be slow. */
  isSlow = false;
  readonly #dag: Dag;
  readonly #request: ExchangeRequest;
  readonly #cpuLeftMs: number;
  #taken = 0;
  #cpuMs = 0;

  constructor(dag: Dag, request: ExchangeRequest, hiddenMs: number) {
    this.#dag = dag;
    this.#request = request;
    this.#cpuLeftMs = INVOCATION_CPU_MS - hiddenMs - (dag.lessons.isWary ? request.ageMs : request.cpuSoFarMs);
  }

  get freeSlots(): number {
    return Math.min(this.#request.want, this.#request.freeSlots) - this.#taken;
  }

  /** A runner that has done what it was started for does not stay on for work that one ticket can fetch. */
  get #leavesLongTasks(): boolean {
    const { ranOn, isWorking, lane } = this.#request;
    const isFree = ranOn === "runner" && !isWorking && this.#taken === 0;
    return isFree && this.#dag.lanes.get(lane).count <= limits.tasksInFlight;
  }

  /** It computes for so long that other tasks' heartbeats would be late. */
  needsSolitude({ shape }: Instance): boolean {
    return (this.#dag.lessons.costOf(shape.id)?.cpuMs ?? 0) > this.#dag.settings.leaseMs / 6;
  }

  fits({ shape, spec, tries }: Instance): boolean {
    const { want, timeLeftMs, tasksSoFar } = this.#request;
    const { lessons } = this.#dag;
    if (this.#taken >= want || (spec?.timeoutMs ?? 0) > timeLeftMs) return false;
    const before = tasksSoFar + this.#taken;
    if (before === 0) return true;
    if (tries.wasCrowded || before >= lessons.crowdLimit(shape.id)) return false;
    const cost = lessons.costOf(shape.id);
    if ((cost?.waitMs ?? 0) >= LONG_TASK_MS && this.#leavesLongTasks) return false;
    const cpuMs = this.#cpuMs + (cost?.cpuMs ?? UNKNOWN_CPU_MS);
    if (cpuMs > this.#cpuLeftMs || (this.#taken > 0 && cpuMs > REPLY_CPU_MS + 1)) return false;
    // A pool's slots come back only with a report, so claiming ahead would just park the rest.
    return this.freeSlots > 0 || (spec?.pool === undefined && (cost?.waitMs ?? 0) < SLOW_TASK_MS);
  }

  take({ shape, isItem, parent }: Instance): void {
    const { lessons } = this.#dag;
    const cost = lessons.costOf(shape.id);
    if (isItem) lessons.noteItems(shape.id, parent.items?.length ?? 0);
    this.#taken++;
    this.#cpuMs += cost?.cpuMs ?? UNKNOWN_CPU_MS;
    this.isSlow ||= isSlow(cost);
  }

  takeJobs(count: number): void {
    this.#taken += count;
  }
}
