import type { SeedResult } from "../stage.ts";
import { StepsWorld } from "../steps/world.ts";
import { IntervalsWorld } from "./intervals/world.ts";
import { RepairsWorld } from "./repairs/world.ts";

export const simulateRepairs = (seed: number, tracing: boolean): Promise<SeedResult> =>
  new RepairsWorld(seed, tracing).simulate();

export const simulateIntervals = (seed: number, tracing: boolean): Promise<SeedResult> =>
  new IntervalsWorld(seed, tracing).simulate();

export const simulateSteps = (seed: number, tracing: boolean): Promise<SeedResult> =>
  new StepsWorld(seed, tracing).simulate();
