// The four workloads, the same for every engine. Time runs from the first trigger until the client has seen every end.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { formatNumber } from "../support/report.ts";
import { inFlight, inSequence, median, range, timed } from "../support/timing.ts";
import type { Peer } from "./peer.ts";
import { type Shape, shapes, taskCount } from "./shapes.ts";

export const MANY_RUNS = 200;
const SINGLE_RUNS = 30;
const WARM_UP_RUNS = 8;

export interface PeerResult {
  title: string;
  /** single: ms a run. chain: ms a hop. The others: tasks a second. */
  figures: Partial<Record<Shape | "batch" | "batchWait", number>>;
  /** The longest time, after a workload's last run, until history had it. */
  historyMs?: number;
}

export async function drive(peer: Peer, workloads: Shape[], repeats: number): Promise<PeerResult> {
  const result: PeerResult = { title: peer.title, figures: {} };
  let ids: string[] = [];

  function timeRuns(count: number, action: () => Promise<unknown>): Promise<number> {
    ids = range(count).map(() => randomUUID());
    return timed(action);
  }
  const waitForAll = (shape: Shape): Promise<void> =>
    inFlight(ids, async (id) => assert.equal(await peer.wait(shape, id), taskCount(shapes[shape])));
  const run = (shape: Shape, count = 1): Promise<number> =>
    timeRuns(count, async () => {
      await inFlight(ids, (id) => peer.trigger(shape, id));
      await waitForAll(shape);
    });
  const perSecond = (shape: Shape, ms: number): number => (1000 * ids.length * taskCount(shapes[shape])) / ms;

  async function measure(name: keyof PeerResult["figures"], sample: () => Promise<number>): Promise<void> {
    const samples = await inSequence(1 + repeats, sample);
    console.error(`    ${name}: ${samples.map(formatNumber).join("  ")} (the first is discarded)`);
    result.figures[name] = median(samples.slice(1));
    if (peer.historyHas) result.historyMs = Math.max(result.historyMs ?? 0, await timed(() => peer.historyHas!(ids)));
  }

  const samplers: Record<Shape, () => Promise<number>> = {
    single: async () => median(await inSequence(SINGLE_RUNS, () => run("single"))),
    chain: async () => (await run("chain")) / taskCount(shapes.chain),
    fanout: async () => perSecond("fanout", await run("fanout")),
    many: async () => perSecond("many", await run("many", MANY_RUNS)),
  };
  const batch = (wait: boolean) => async (): Promise<number> => {
    const ms = await timeRuns(MANY_RUNS, async () => {
      const counts = await peer.triggerBatch?.("many", ids, wait);
      if (!wait) return waitForAll("many");
      assert.deepEqual(
        counts,
        ids.map(() => taskCount(shapes.many)),
      );
    });
    return perSecond("many", ms);
  };

  await run("single");
  await run("many", WARM_UP_RUNS);
  for (const shape of workloads) await measure(shape, samplers[shape]);
  if (peer.triggerBatch && workloads.includes("many")) {
    await measure("batch", batch(false));
    await measure("batchWait", batch(true));
  }
  return result;
}
