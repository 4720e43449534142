// What every engine is given to run, besides the mixed load. The engines' own code imports this, so it needs no package.
import { shapes } from "./shapes.ts";

export interface Layers {
  levels: number[];
  /** How long each task waits. */
  waitMs: number;
}

export const layers = {
  single: { levels: shapes.single, waitMs: 0 },
  chain: { levels: shapes.chain, waitMs: 0 },
  fanout: { levels: shapes.fanout, waitMs: 0 },
  many: { levels: shapes.many, waitMs: 0 },
  // The chains that wait are shorter, since the engines take turns and the whole one would take most of the time.
  "single-50ms": { levels: shapes.single, waitMs: 50 },
  "chain-50ms": { levels: shapes.chain.slice(0, 20), waitMs: 50 },
  "fanout-50ms": { levels: shapes.fanout, waitMs: 50 },
  "many-50ms": { levels: shapes.many, waitMs: 50 },
  "single-1s": { levels: shapes.single, waitMs: 1_000 },
  "chain-1s": { levels: shapes.chain.slice(0, 3), waitMs: 1_000 },
  "fanout-1s": { levels: shapes.fanout, waitMs: 1_000 },
  "many-1s": { levels: shapes.many, waitMs: 1_000 },
  // For Bide, steps of one task. The others have only steps, so for them it is a long chain.
  steps: { levels: Array.from({ length: 1_000 }, () => 1), waitMs: 0 },
} satisfies Record<string, Layers>;

export type Workload = keyof typeof layers | "mixed";

/** A timer in the task's own code, as a call to a service would be. It is not the engine's durable sleep. */
export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

export async function work(waitMs: number): Promise<number> {
  if (waitMs > 0) await pause(waitMs);
  return 1;
}
