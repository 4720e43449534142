import type { ExchangeReply, ExchangeRequest } from "../../../contract/protocol.ts";
import type { Settings } from "../../../contract/spec.ts";
import { isEmptyReply } from "./dispatcher.ts";

/** A runner that has not begun by then no longer counts. */
export const RUNNER_START_MS = 2_000;

/** The RunnerObjects that work for this DAG, so that there are never more than `maxRunners`. Not stored. */
export class Runners {
  readonly #clock: { readonly now: number };
  readonly #settings: Settings;
  /** When each was last heard of. */
  readonly #known = new Map<string, { at: number; hasBegun: boolean }>();

  constructor(clock: { readonly now: number }, settings: Settings) {
    this.#clock = clock;
    this.#settings = settings;
  }

  noteReply({ consumerId, ranOn, idle }: ExchangeRequest, reply: ExchangeReply): void {
    if (ranOn !== "runner") return;
    if (idle && isEmptyReply(reply)) this.#known.delete(consumerId);
    else this.#known.set(consumerId, { at: this.#clock.now, hasBegun: true });
  }

  /** Returns the ids of those to start, so that this many are on their way. */
  start(wanted: number, newId: () => string): string[] {
    const { now } = this.#clock;
    const { leaseMs, maxRunners } = this.#settings;
    let starting = 0;
    for (const [id, { at, hasBegun }] of this.#known) {
      if (now - at >= (hasBegun ? leaseMs : RUNNER_START_MS)) this.#known.delete(id);
      else if (!hasBegun) starting++;
    }
    const ids = Array.from({ length: Math.min(wanted - starting, maxRunners - this.#known.size) }, newId);
    for (const id of ids) this.#known.set(id, { at: now, hasBegun: false });
    return ids;
  }
}
