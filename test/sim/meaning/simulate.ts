import type { SeedResult } from "../stage.ts";
import { IntervalsWorld } from "./intervals/world.ts";
import { RepairsWorld } from "./repairs/world.ts";

export const simulateRepairs = (seed: number, tracing: boolean): Promise<SeedResult> =>
  new RepairsWorld(seed, tracing).simulate();

export const simulateIntervals = (seed: number, tracing: boolean): Promise<SeedResult> =>
  new IntervalsWorld(seed, tracing).simulate();
