import type { ExchangeReply, Ticket } from "../../contract/protocol.ts";
import type { Instance, Run } from "./model/run.ts";
import type { Load } from "./memory/load.ts";

/** What the object does once the commit is durable. */
export interface Effects {
  tickets: Ticket[];
  runners: { id: string; lane: string }[];
  handoffs: { consumerId: string; reply: ExchangeReply }[];
  /** Ids of the runs that have ended, for those who wait on them. */
  ended: string[];
  warnings: { event: string; fields: Record<string, unknown> }[];
}

/** What lasts for one commit. A rule leaves here what follows from its change, so that rules need not call each other back. */
export class Commit {
  /** Tasks that may be able to go on. */
  readonly toEvaluate = new Set<Instance>();
  /** Under `dependsOnPast`: the runs that may have come to wait only for an earlier one. */
  readonly mayBeStuck = new Set<Run>();
  readonly effects: Effects = { tickets: [], runners: [], handoffs: [], ended: [], warnings: [] };
  readonly #load: Load;
  readonly #fullAt: number;
  #hasMore = false;

  constructor(load: Load, step: number) {
    this.#load = load;
    this.#fullAt = load.taken + step;
  }

  /** Work is left for another commit, which follows at once. Between the two, timers and calls get their turn. */
  get hasMore(): boolean {
    return this.#hasMore;
  }

  leaveRest(): void {
    this.#hasMore = true;
  }

  /** Whether this commit may take more into memory. To be asked when there is more, since a "no" leaves the rest. */
  mayTakeMore(): boolean {
    if (this.#load.taken < this.#fullAt) return true;
    this.leaveRest();
    return false;
  }
}
