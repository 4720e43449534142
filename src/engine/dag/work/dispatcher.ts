import type { ExchangeReply, ExchangeRequest } from "../../../contract/protocol.ts";
import type { Settings } from "../../../contract/spec.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { backoffMs, doubling } from "../../kernel/time/backoff.ts";
import { Runners } from "./runners.ts";

/** A ticket that has not come back by then is taken for lost. */
const RESEND = doubling(8_000, 30_000);
const MAX_TICKETS = 32;
/** A consumer with quick tasks checks in well within this time. */
const EXPECT_MS = 400;
/** For this long after a consumer called its tasks slow, work is spread over further invocations. */
const SLOW_MS = 5_000;
/** A caller who has waited this long will not notice a ticket's time. */
const AWAITED_MS = 10_000;
/** How long a reply may be held for the next work. That costs a fraction of what a ticket or a new runner does. */
export const STANDBY_MS = { queue: 20, runner: 200 } as const;

export const isEmptyReply = ({ leases, jobs, notices }: ExchangeReply): boolean =>
  leases.length + jobs.length + notices.length === 0;

/** One lane's consumers: those that are called for, at work or standing by. None of it is stored. */
export class Dispatcher {
  readonly runners: Runners;
  readonly #clock: { readonly now: number };
  /** Tickets that no consumer has picked up, and since when. */
  #tickets = 0;
  #ticketsSince = NEVER;
  #resendAt = NEVER;
  #resends = 0;
  /** Consumers with quick tasks, and by when each should be back. */
  readonly #expected = new Map<string, number>();
  /** Queue consumers with slow tasks, which keep the queue from widening, and when each stops counting. */
  readonly #blocking = new Map<string, number>();
  #slowAt = -NEVER;
  /** When the last consumer left with nothing to do, and whether new work has lately come right after that. */
  #idleAt = -NEVER;
  #isBrisk = false;
  #awaitedUntil = 0;
  /** A consumer whose reply is being held for the next work. `isNew` lasts until its own commit has ended. */
  #standby: { request: ExchangeRequest; isNew: boolean } | undefined;

  constructor(clock: { readonly now: number }, settings: Settings) {
    this.#clock = clock;
    this.runners = new Runners(clock, settings);
  }

  get resendAt(): number {
    return this.#resendAt;
  }

  get ticketsSince(): number {
    return this.#ticketsSince;
  }

  get hasSeenSlowTasks(): boolean {
    return this.#clock.now - this.#slowAt < SLOW_MS;
  }

  /** A caller is waiting for a run to end. */
  get isAwaited(): boolean {
    return this.#awaitedUntil > this.#clock.now;
  }

  get blockingCount(): number {
    for (const [id, until] of this.#blocking) if (until <= this.#clock.now) this.#blocking.delete(id);
    return this.#blocking.size;
  }

  noteAwaited(waitMs: number): void {
    this.#awaitedUntil = Math.max(this.#awaitedUntil, this.#clock.now + Math.min(waitMs, AWAITED_MS));
  }

  notePickup(tickets: number): void {
    this.#resends = 0;
    this.#tickets = Math.max(0, this.#tickets - tickets);
    if (this.#tickets === 0) this.#ticketsSince = this.#resendAt = NEVER;
  }

  /** `silentMs` is how long its tasks may keep it from calling. */
  noteReply(request: ExchangeRequest, reply: ExchangeReply, silentMs: number): void {
    const { now } = this.#clock;
    const { consumerId, runnerId } = request;
    const isQuick = request.quick && !reply.alone && !reply.slow;
    const leaves = isEmptyReply(reply) && !request.isWorking;
    if (isQuick && !isEmptyReply(reply)) this.#expected.set(consumerId, now + EXPECT_MS);
    else this.#expected.delete(consumerId);
    if (!isQuick && !leaves) this.#slowAt = now;
    if (leaves) this.#idleAt = now;

    if (runnerId === undefined && !isQuick && !leaves) this.#blocking.set(consumerId, now + silentMs);
    else if (runnerId === undefined) this.#blocking.delete(consumerId);
    else if (leaves) this.runners.noteGone(runnerId);
    else this.runners.noteWorking(runnerId, silentMs);
  }

  /** For a consumer that got nothing. A runner stays while the queue is behind, or the next task would need a new one. */
  offerStandby(request: ExchangeRequest): void {
    const isWorthIt = request.ranOn === "runner" ? this.#tickets > 0 : this.#isBrisk;
    if (request.canWait && isWorthIt) this.#standby ??= { request, isNew: true };
  }

  get hasStandby(): boolean {
    return this.#standby !== undefined;
  }

  isStandingBy(request: ExchangeRequest): boolean {
    return this.#standby?.request === request;
  }

  /** Once in each commit. Returns the consumer that is to get the work. */
  takeStandby(hasWork: boolean): ExchangeRequest | undefined {
    const standby = this.#standby;
    if (standby?.isNew) standby.isNew = false;
    else if (standby && hasWork) this.#standby = undefined;
    return this.#standby ? undefined : standby?.request;
  }

  giveUpStandby(request: ExchangeRequest): void {
    if (!this.isStandingBy(request)) return;
    this.#standby = undefined;
    this.#isBrisk = false;
  }

  /** By when a consumer with quick tasks should be back, if one is on its way. */
  expectedAt(): number | undefined {
    for (const [id, until] of this.#expected) {
      if (until > this.#clock.now) return until;
      this.#expected.delete(id);
    }
    return undefined;
  }

  /** Returns how many tickets to send, so that this many are on their way. */
  addTickets(wanted: number): number {
    const { now } = this.#clock;
    if (this.#resendAt <= now) {
      this.#tickets = 0;
      this.#resends++;
    }
    if (this.#tickets === 0) {
      this.#isBrisk = now - this.#idleAt < STANDBY_MS.queue;
      this.#ticketsSince = Math.min(this.#ticketsSince, now);
      this.#resendAt = now + backoffMs(RESEND, this.#resends);
    }
    const added = Math.max(0, Math.min(wanted, MAX_TICKETS) - this.#tickets);
    this.#tickets += added;
    return added;
  }
}
