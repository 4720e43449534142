import TinyQueue from "tinyqueue";
import type { ExchangeRequest } from "../../contract/protocol.ts";
import { NEVER } from "../../engine/kernel/store.ts";
import type { Instance } from "./instance.ts";

/** After this many losses in a row an instance runs alone, so that a crash can be pinned on it or not. */
export const LOSSES_BEFORE_ALONE = 2;

const isBackfill = (instance: Instance): number => (instance.run.header.backfillId === undefined ? 0 : 1);

const startOrder = (a: Instance, b: Instance): number =>
  isBackfill(a) - isBackfill(b) ||
  (b.spec?.priority ?? 0) - (a.spec?.priority ?? 0) ||
  a.run.header.seq - b.run.header.seq ||
  a.task - b.task ||
  a.mapIndex - b.mapIndex;

const mustRunAlone = (instance: Instance): boolean => (instance.losses ?? 0) >= LOSSES_BEFORE_ALONE;

/** The work that is ready for one queue, and what is known of that queue. None of it is stored. */
export class Lane {
  readonly name: string;
  readyCount = 0;
  jobsDueAt = NEVER;

  /** Tickets that no consumer has picked up, and since when. */
  tickets = 0;
  ticketsSince = NEVER;
  resendAt = NEVER;
  resends = 0;
  quickestPickupMs = 0;
  pickups = { since: 0, count: 0, quickestMs: NEVER };
  /** Consumers with quick tasks, and by when each should be back. */
  readonly expected = new Map<string, number>();
  /** When a consumer last said that its tasks are slow. */
  slowAt = -NEVER;
  slowTaskMs = NEVER;
  /** When the last consumer left with nothing to do, and whether new work has lately come right after that. */
  idleAt = -NEVER;
  brisk = false;
  /** A consumer whose reply is being held for the next work. */
  standby: ExchangeRequest | undefined;
  newStandby: ExchangeRequest | undefined;

  // An instance that leaves the state `queued` is not searched for, but dropped when it comes to the top.
  #shared = new TinyQueue<Instance>([], startOrder);
  #alone = new TinyQueue<Instance>([], startOrder);

  constructor(name: string) {
    this.name = name;
  }

  add(instance: Instance): void {
    this.readyCount++;
    (mustRunAlone(instance) ? this.#alone : this.#shared).push(instance);
  }

  remove(): void {
    if (--this.readyCount > 0) return;
    if (this.#shared.length > 0) this.#shared = new TinyQueue<Instance>([], startOrder);
    if (this.#alone.length > 0) this.#alone = new TinyQueue<Instance>([], startOrder);
  }

  /** The next queued instance. It stays next until its state changes. */
  peek(alone: boolean): Instance | undefined {
    const queue = alone ? this.#alone : this.#shared;
    for (let next = queue.peek(); next; next = queue.peek()) {
      if (next.state === "queued" && mustRunAlone(next) === alone) return next;
      queue.pop();
    }
    return undefined;
  }
}
