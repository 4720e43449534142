import { defaultSizes, type Sizes } from "../../src/contract/sizes.ts";
import { Random } from "./random.ts";

/** Small enough for a seed's few tasks, items and runs to cross each threshold. */
const shrunk: Record<keyof Sizes, number[]> = {
  page: [1, 2, 3],
  inlineLength: [0, 12],
  listPartLength: [1],
  listCacheLength: [0],
  itemKeysPerRow: [1, 2],
  memory: [0, 15, 40],
  busy: [1, 30],
  step: [1, 15],
  queued: [1, 4],
  turn: [1, 2],
  sharedValueLength: [0, 12],
  replyLength: [1, 700],
  ticksPerCommit: [1, 2],
  rowsPerScan: [1, 2],
  noticesPerBatch: [1, 2],
  batchesPerDelivery: [1, 2],
  deliveriesPerReply: [1, 2],
  wakesPerAlarm: [1, 2],
  outboxRowLength: [1],
  historyBatchLength: [1, 1_500],
  stepRowLength: [1, 300],
  stepLeaseLength: [1, 300],
  stepPageLength: [1, 300],
};

/** A third of the seeds keep the real sizes. It has chance of its own, so a seed's other draws do not depend on it. */
export function drawSizes(seed: number): Sizes {
  const random = new Random(~seed);
  const share = random.pick([0, 0.5, 0.9]);
  const drawn = Object.entries(shrunk).flatMap(([name, sizes]) =>
    random.chance(share) ? [[name, random.pick(sizes)]] : [],
  );
  return { ...defaultSizes, ...Object.fromEntries(drawn) };
}
