import { readPlatform, type ModelSettings } from "../../src/testing/model/options.ts";
import { Random } from "./random.ts";
import { ROUTED_QUEUE } from "./plan.ts";

/** One seed in four runs on the model of Cloudflare, somewhere in its range, with the faults on top. */
export function drawModel(seed: number): ModelSettings | undefined {
  const random = new Random(seed + 2 ** 30);
  if (!random.chance(0.25)) return undefined;
  const between = (min: number, max: number) => `${random.int(min, max)}ms` as const;
  return readPlatform({
    queueDelay: between(200, 5_000),
    callTime: between(10, 250),
    commitTime: between(5, 40),
    newObjectTime: between(0, 800),
    queuesWithRunners: random.pick([[], [ROUTED_QUEUE]]),
    batchSize: random.pick([1, 10]),
    callsUseConnections: random.chance(0.3),
  });
}
