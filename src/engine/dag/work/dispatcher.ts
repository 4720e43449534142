import { limits } from "../../../contract/limits.ts";
import type { ExchangeReply, ExchangeRequest } from "../../../contract/protocol.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { backoffMs, doubling } from "../../kernel/time/backoff.ts";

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
/** How long a reply may be held for the next work. That costs a fraction of what a ticket or a new runner does. */
export const STANDBY_MS = { queue: 20, runner: 200 } as const;

export const isEmptyReply = ({ leases, jobs, notices }: ExchangeReply): boolean =>
  leases.length + jobs.length + notices.length === 0;

/** What is known of one queue and its consumers, and from that how many to call for. None of it is stored. */
export class Dispatcher {
  readonly #clock: { readonly now: number };
  /** Tickets that no consumer has picked up, and since when. */
  #tickets = 0;
  #ticketsSince = NEVER;
  #resendAt = NEVER;
  #resends = 0;
  #quickestPickupMs = 0;
  #pickups = { since: 0, count: 0, quickestMs: NEVER };
  /** Consumers with quick tasks, and by when each should be back. */
  readonly #expected = new Map<string, number>();
  /** When a consumer last said that its tasks are slow. */
  #slowAt = -NEVER;
  #slowTaskMs = NEVER;
  /** When the last consumer left with nothing to do, and whether new work has lately come right after that. */
  #idleAt = -NEVER;
  #isBrisk = false;
  /** A consumer whose reply is being held for the next work. `isNew` lasts until its own commit has ended. */
  #standby: { request: ExchangeRequest; isNew: boolean } | undefined;

  constructor(clock: { readonly now: number }) {
    this.#clock = clock;
  }

  notePickup(delayMs: number): void {
    const { now } = this.#clock;
    if (now - this.#pickups.since > PICKUP_WINDOW_MS) {
      if (this.#pickups.count >= PICKUP_SAMPLES) this.#quickestPickupMs = this.#pickups.quickestMs;
      this.#pickups = { since: now, count: 0, quickestMs: NEVER };
    }
    this.#pickups.count++;
    this.#pickups.quickestMs = Math.min(this.#pickups.quickestMs, delayMs);
    this.#quickestPickupMs = Math.min(this.#quickestPickupMs, delayMs);

    this.#resends = 0;
    this.#tickets = Math.max(0, this.#tickets - 1);
    if (this.#tickets === 0) this.#ticketsSince = this.#resendAt = NEVER;
  }

  noteReply(request: ExchangeRequest, reply: ExchangeReply): void {
    const { now } = this.#clock;
    if (request.quick && !isEmptyReply(reply) && !reply.alone) this.#expected.set(request.consumerId, now + EXPECT_MS);
    else this.#expected.delete(request.consumerId);
    if (!request.quick || reply.alone) {
      this.#slowAt = now;
      this.#slowTaskMs = request.taskMs ?? NEVER;
    }
    if (isEmptyReply(reply) && request.held.length === 0) this.#idleAt = now;
  }

  /** For a consumer that got nothing. A runner stays while the queue is behind, or the next task would need a new one. */
  offerStandby(request: ExchangeRequest): void {
    const isWorthIt = request.ranOn === "runner" ? this.#tickets > 0 : this.#isBrisk;
    if (request.canWait && isWorthIt) this.#standby ??= { request, isNew: true };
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

  /** How many consumers so many queued instances call for. */
  wantedFor(queuedCount: number): number {
    const tasksEach = limits.tasksInFlight * Math.max(1, DRAIN_MS / Math.max(1, this.#slowTaskMs));
    return this.#clock.now - this.#slowAt < SLOW_MS ? Math.max(1, Math.ceil(queuedCount / tasksEach)) : 1;
  }

  get resendAt(): number {
    return this.#resendAt;
  }

  get overdueAt(): number {
    return this.#ticketsSince + Math.min(this.#quickestPickupMs + OVERDUE_MS, MOST_OVERDUE_MS);
  }

  /** Returns how many tickets to send, so that one is on its way for each consumer that is wanted. */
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
