// The client, the same for every engine. Time runs from the first trigger until it has seen every end.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { inFlight, inSequence, median, range, timed } from "../support/timing.ts";
import { type Case, criticalPathMs, totalOf } from "./cases.ts";
import type { Endpoint, Peer } from "./peer.ts";
import type { Workload } from "./workloads.ts";

export { MANY_RUNS } from "./cases.ts";

const WARM_UP_RUNS = 8;

export interface Sample {
  ms: number;
  /** The same work through Miniflare's entry Worker. */
  frontMs?: number;
  /** From the last run's end until history had it. */
  historyMs?: number;
}

export class Driver {
  readonly #peer: Peer;
  readonly #lastRuns = new Map<Workload, string[]>();

  constructor(peer: Peer) {
    this.#peer = peer;
  }

  async warmUp(): Promise<void> {
    await this.#time({ workload: "single", samples: 1 });
    await this.#time({ workload: "many", together: WARM_UP_RUNS, samples: 1 });
  }

  /** Undefined if the engine has no such way. */
  async sample(what: Case): Promise<Sample | undefined> {
    const peer = this.#peer;
    const { workload, way, times = 1 } = what;
    if (way && !((way === "front" ? "front" : "triggerBatch") in peer)) return undefined;

    // While the others had their turns, the connection may have closed and the engine gone to sleep.
    const [earlier] = this.#lastRuns.get(workload) ?? [];
    if (earlier) await peer.wait(workload, earlier);

    const pairs = await inSequence(times, async () => ({
      frontMs: way === "front" ? await this.#time(what, peer.front) : NaN,
      ms: await this.#time(what),
    }));
    // This also keeps the writing of history out of the next engine's turn.
    const historyMs = peer.historyHas && (await timed(() => peer.historyHas!(this.#lastRuns.get(workload) ?? [])));
    return {
      ms: median(pairs.map(({ ms }) => ms)),
      frontMs: way === "front" ? median(pairs.map(({ frontMs }) => frontMs)) : undefined,
      historyMs,
    };
  }

  async #time({ workload, together = 1, way }: Case, endpoint: Endpoint = this.#peer): Promise<number> {
    const peer = this.#peer;
    const ids = range(together).map(() => randomUUID());
    const totals = new Map<string, number | undefined>();
    const ms = await timed(async () => {
      if (way === "batchWait") {
        const counts = await peer.triggerBatch?.(workload, ids, true);
        for (const [index, id] of ids.entries()) totals.set(id, counts?.[index]);
        return;
      }
      if (way === "batch") await peer.triggerBatch?.(workload, ids, false);
      else await inFlight(ids, (id) => endpoint.trigger(workload, id));
      await inFlight(ids, async (id) => totals.set(id, await endpoint.wait(workload, id)));
    });

    for (const id of ids) {
      const total = (await peer.readTotal?.(workload, id)) ?? totals.get(id);
      assert.equal(total, totalOf(workload), `${peer.title}, ${workload}: ${total} of ${totalOf(workload)} are right.`);
    }
    // A timer may fire a little early.
    assert.ok(
      ms >= 0.95 * criticalPathMs(workload),
      `${peer.title}, ${workload}: ${ms} ms is less than its tasks wait.`,
    );
    this.#lastRuns.set(workload, ids);
    return ms;
  }
}
