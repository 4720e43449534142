// The loop for one ticket: hand in what is done, take what is ready, run it, and go round until nothing is left.
import {
  LEASE_RENEWAL,
  PROTOCOL_VERSION,
  type ExchangeReply,
  type ExchangeRequest,
  type Lease,
  type LeasedJob,
  type Report,
} from "../contract/protocol.ts";
import { CallClock } from "./call-clock.ts";
import { despiteOverload } from "./despite-overload.ts";
import { Guards } from "./guards.ts";
import type { Invocation } from "./invocation.ts";
import { runJob } from "./jobs.ts";
import { keptValues, resolveValues } from "./kept-values.ts";
import { Pace, SLOW_MS } from "./pace.ts";
import { ReusedTimer } from "./reused-timer.ts";
import { addressOf } from "./task/address.ts";
import { Execution } from "./task/execution.ts";
import type { Workplace } from "./task/workplace.ts";

/** A result waits this long for others to share its call. */
const GATHER_MS = 2;
/** On Cloudflare the clock moves only over I/O. */
const IO_MS = 3;
/** Results are handed in before more start once they, with their logs, are this large. */
const UNSENT_BYTES = 2 * 1024 * 1024;
const UNSENT_LOGS = 32;
/** Heartbeats also carry logs and cancels, so they come quickly at first and while there are logs. */
const QUICK_BEAT_MS = 1_000;
const SLOW_BEAT_MS = 5_000;
const QUICK_BEATS_FOR_MS = 2_500;
const RETRY_DELAYS_MS = [50, 250, 1_000, 2_000, 4_000, 4_000, 4_000];
/** Past this age a queue's invocation does not stand by for work, since other tickets may be waiting behind it. */
const STANDBY_AGE_MS = 200;

export interface Assignment {
  dagId: string;
  lane: string;
  consumerId: string;
  runnerId?: string;
  ticketSentAtMs?: number;
  tickets?: number;
}

export class Consumer {
  readonly #invocation: Invocation;
  readonly #assignment: Assignment;
  readonly #place: Workplace;
  readonly #running = new Map<number, Execution>();
  #backlog: Lease[] = [];
  #jobs: LeasedJob[] = [];
  #jobsRunning = 0;
  #reports: Report[] = [];
  #jobResults: ExchangeRequest["jobResults"] = [];
  #unsentBytes = 0;
  /** Nothing more starts until the next reply. */
  #mustReport = false;
  #alone = false;
  #isKnownSlow = false;
  readonly #pace = new Pace();
  readonly #clock = new CallClock();
  #lastCallAt = 0;
  readonly #beat: ReusedTimer;
  #onWake: (() => void) | undefined;
  #stopGathering: (() => void) | undefined;

  constructor(invocation: Invocation, assignment: Assignment) {
    this.#invocation = invocation;
    this.#assignment = assignment;
    this.#beat = new ReusedTimer(invocation.runtime, () => this.#checkBeat());
    const { dagId } = assignment;
    this.#place = { invocation, dagId, guards: new Guards(invocation, dagId), unsentLogs: new Set() };
  }

  get #isWorking(): boolean {
    return this.#running.size + this.#backlog.length + this.#jobs.length + this.#jobsRunning > 0;
  }

  get #hasNews(): boolean {
    return this.#reports.length + this.#jobResults.length + this.#place.guards.acks.length > 0;
  }

  /** Returns true if work is left that it may get once it has the invocation to itself. */
  async run(): Promise<boolean> {
    const { consumers } = this.#invocation;
    consumers.add(this.#startMore);
    try {
      for (let sentAt = this.#assignment.ticketSentAtMs; ; sentAt = undefined) {
        const request = this.#nextRequest(sentAt);
        const reply = await this.#exchange(request);
        if (!reply) return false;
        this.#accept(reply);
        if (this.#isWorking)
          await this.#untilWorthCalling(request.quick && !reply.slow && reply.leases.length + reply.jobs.length > 0);
        else if (this.#place.guards.isDelivering) await this.#place.guards.delivered();
        if (!this.#isWorking && !this.#hasNews) return reply.more === true && !request.idle;
      }
    } finally {
      consumers.delete(this.#startMore);
      this.#beat.end();
    }
  }

  #nextRequest(ticketSentAtMs: number | undefined): ExchangeRequest {
    const invocation = this.#invocation;
    const { guards, unsentLogs } = this.#place;
    if (this.#pace.measure(invocation.runtime.now(), this.#isWorking) || invocation.isSpent) {
      for (const lease of this.#backlog.splice(0))
        this.#reports.push({ ...addressOf(lease), outcome: { type: "returned" } });
    }
    const idle = !this.#isWorking && invocation.consumers.size === 1;
    if (!this.#isWorking) this.#alone = false;
    const freeSlots = Math.max(0, invocation.freeSlots - this.#backlog.length - this.#jobs.length);
    const wish = this.#pace.quick && !this.#isWorking ? this.#pace.ahead : freeSlots;
    const want = this.#alone ? 0 : Math.min(wish, invocation.tasksLeft);
    const held = [...this.#running.values()].filter(({ abandoned }) => !abandoned).map(({ lease }) => lease);
    this.#lastCallAt = invocation.runtime.now();
    this.#unsentBytes = 0;
    return {
      v: PROTOCOL_VERSION,
      consumerId: this.#assignment.consumerId,
      lane: this.#assignment.lane,
      ranOn: invocation.ranOn,
      runnerId: this.#assignment.runnerId,
      ticketSentAtMs,
      tickets: ticketSentAtMs === undefined ? undefined : this.#assignment.tickets,
      reports: this.#reports.splice(0),
      held: held.concat(this.#backlog).map(addressOf),
      logs: [...unsentLogs].map((log) => log.take()),
      jobResults: this.#jobResults.splice(0),
      acks: guards.acks.splice(0),
      want,
      freeSlots,
      timeLeftMs: invocation.timeLeftMs,
      quick: this.#pace.quick,
      isWorking: this.#isWorking,
      tasksSoFar: invocation.tasks,
      cpuSoFarMs: invocation.cpuMs,
      ageMs: this.#lastCallAt - invocation.startedAt,
      idle,
      canWait:
        idle && want > 0 && (invocation.ranOn === "runner" || this.#lastCallAt - invocation.startedAt < STANDBY_AGE_MS),
    };
  }

  /** Without an answer the leases run out, so the tasks are stopped before they could be running in two places. */
  async #exchange(request: ExchangeRequest): Promise<ExchangeReply | undefined> {
    const invocation = this.#invocation;
    const { dagId } = this.#assignment;
    const safeForMs = invocation.leaseMs * LEASE_RENEWAL - 1.5 * this.#longestBeatMs;
    const cancelStop =
      request.held.length > 0 ? invocation.runtime.setTimer(safeForMs, () => this.#stopAll()) : undefined;
    try {
      return await despiteOverload(invocation, request, () =>
        invocation.withRetries(RETRY_DELAYS_MS, () => this.#call(request)),
      );
    } catch (error) {
      invocation.logFailure("exchange_failed", error, { dagId });
      this.#jobs = [];
      this.#stopAll();
      return undefined;
    } finally {
      cancelStop?.();
    }
  }

  #stopAll(): void {
    this.#backlog = [];
    for (const execution of this.#running.values()) execution.abandon("The scheduler could not be reached.");
  }

  /** Leases that were long on their way may have run out and gone to another consumer, so they are given back. */
  async #call(request: ExchangeRequest): Promise<ExchangeReply> {
    const { runtime, definitions } = this.#invocation;
    const askedAt = runtime.now();
    this.#place.guards.foresee(request.want > 0 ? request.reports : []);
    const kept = keptValues(definitions);
    request.clock = this.#clock.read(askedAt);
    request.keptValues = kept.size > 0 ? [...kept.keys()] : undefined;
    const reply = await runtime.callDag(this.#assignment.dagId, "exchange", request);
    this.#clock.noteReply(reply, askedAt, runtime.now());
    resolveValues(definitions, reply, kept);
    if (runtime.now() - askedAt < reply.leaseMs / 2) return reply;
    for (const lease of reply.leases) this.#reports.push({ ...addressOf(lease), outcome: { type: "returned" } });
    return { ...reply, leases: [] };
  }

  #accept(reply: ExchangeReply): void {
    for (const token of reply.revoked) {
      this.#running.get(token)?.abandon("The task was cancelled, cleared or taken over.");
      const waiting = this.#backlog.findIndex((lease) => lease.token === token);
      for (const lease of this.#backlog.splice(waiting, waiting < 0 ? 0 : 1))
        this.#reports.push({ ...addressOf(lease), outcome: { type: "abandoned" } });
    }
    this.#invocation.learnFrom(reply);
    this.#place.urls = reply.urls ?? this.#place.urls;
    this.#place.guards.carry(reply.notices);
    if (reply.leases.length + reply.jobs.length > 0) this.#pace.received(this.#invocation.runtime.now());
    if (reply.slow) this.#pace.quick = false;
    if (reply.leases.length > 0) this.#isKnownSlow = reply.slow === true;
    this.#backlog.push(...reply.leases);
    this.#jobs.push(...reply.jobs);
    this.#alone ||= reply.alone === true;
    this.#mustReport = this.#reports.some(isCountedFailure);
    // A reply has `pools` whenever one of its leases has a guard to ask.
    this.#startMore(reply.pools && this.#place.guards.takeForeseen(reply));
  }

  /** `closed` has the circuits that are known to be closed at this moment. */
  readonly #startMore = (closed?: ReadonlyMap<string, number>): void => {
    while (this.#invocation.freeSlots > 0 && !this.#mustReport) {
      const job = this.#jobs.shift();
      const lease = job ? undefined : this.#backlog.shift();
      if (job) void this.#runJob(job);
      else if (lease) void this.#runTask(lease, closed);
      else return;
    }
  };

  async #runTask(lease: Lease, closed: ReadonlyMap<string, number> | undefined): Promise<void> {
    const execution = new Execution(this.#place, lease, closed);
    this.#invocation.freeSlots--;
    this.#running.set(lease.token, execution);
    const report = await execution.run();
    this.#running.delete(lease.token);
    this.#reports.push(report);
    if (report.outcome.type === "success") this.#unsentBytes += report.outcome.output?.length ?? 0;
    this.#mustReport ||=
      this.#invocation.isSpent ||
      isCountedFailure(report) ||
      this.#unsentBytes > UNSENT_BYTES ||
      this.#place.unsentLogs.size >= UNSENT_LOGS;
    this.#freeSlot(report.startedAtMs);
  }

  async #runJob({ key, job }: LeasedJob): Promise<void> {
    const startedAt = this.#invocation.runtime.now();
    this.#invocation.freeSlots--;
    this.#jobsRunning++;
    const result = await runJob(this.#place, job);
    this.#jobsRunning--;
    this.#jobResults.push({ key, ...result });
    this.#freeSlot(startedAt);
  }

  #freeSlot(startedAt: number | undefined): void {
    const invocation = this.#invocation;
    invocation.freeSlots++;
    this.#pace.done++;
    if (startedAt !== undefined && invocation.runtime.now() - startedAt >= IO_MS) invocation.tasksWithIo++;
    for (const startMore of invocation.consumers) startMore();
    if (this.#running.size + this.#jobsRunning === 0 && (this.#mustReport || !this.#isWorking)) this.#wake();
    else if (this.#onWake && (this.#mustReport || this.#backlog.length === 0)) this.#gather();
  }

  #gather(): void {
    this.#stopGathering ??= this.#invocation.runtime.setTimer(GATHER_MS, () => this.#wake());
  }

  get #longestBeatMs(): number {
    return Math.min(SLOW_BEAT_MS, this.#invocation.leaseMs / 6);
  }

  get #checkEveryMs(): number {
    return Math.min(QUICK_BEAT_MS, this.#longestBeatMs);
  }

  /** `expected` says that the DagObject is counting on this consumer to come back soon. */
  #untilWorthCalling(expected: boolean): Promise<void> {
    this.#beat.set(expected || this.#backlog.length > 0 ? SLOW_MS : this.#checkEveryMs);
    if (this.#reports.length + this.#jobResults.length > 0 && (this.#mustReport || this.#backlog.length === 0))
      this.#gather();
    return new Promise((resolve) => (this.#onWake = resolve));
  }

  #checkBeat(): void {
    const now = this.#invocation.runtime.now();
    const isPastQuickBeats = this.#isKnownSlow || now - this.#pace.receivedAt > QUICK_BEATS_FOR_MS;
    const isQuiet = isPastQuickBeats && this.#place.unsentLogs.size === 0 && !this.#hasNews;
    const untilBeatMs = this.#lastCallAt + this.#longestBeatMs - now;
    if (isQuiet && untilBeatMs > 0) this.#beat.set(Math.min(this.#checkEveryMs, untilBeatMs));
    else this.#wake();
  }

  #wake(): void {
    this.#beat.clear();
    this.#stopGathering?.();
    this.#onWake?.();
    this.#onWake = this.#stopGathering = undefined;
  }
}

/** A circuit must hear of a failure before the leases that were claimed ahead meet it. */
const isCountedFailure = ({ circuit, outcome }: Report): boolean => circuit !== undefined && outcome.type === "error";
