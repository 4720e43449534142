import assert from "node:assert/strict";
import type { Usage } from "../../src/testing/usage/meter.ts";
import { type Axis, type Mix, nameOf, runsOf, schedulerOf } from "./mixes.ts";
import { Rig } from "./rig.ts";
import { growthOf, type Work, workOf } from "./work.ts";

async function begin(mix: Mix, axis: Axis, items: number): Promise<[rig: Rig, done: Set<number>]> {
  const done = new Set<number>();
  const scheduler = schedulerOf(mix, { work: (signal) => rig.sleep("6s", signal), done: (item) => done.add(item) });
  const rig: Rig = new Rig(scheduler, { invariants: false });
  if (mix.circuit === "plain") await rig.ask("openCircuit", { dagId: "mix", taskId: "each", body: { duration: "1m" } });
  await rig.triggerAll("mix", runsOf(mix, axis, items));
  return [rig, done];
}

/** What a mix uses until its runs have ended and history has them. */
export async function usageOfMix(mix: Mix, axis: Axis, items: number): Promise<Usage> {
  const [rig, done] = await begin(mix, axis, items);
  await rig.advance("7d");
  const usage = rig.usage();
  const { activeRuns } = await rig.ask("getDag", { dagId: "mix" });
  assert.deepEqual({ done: done.size, activeRuns }, { done: items, activeRuns: 0 }, nameOf(mix));
  return usage;
}

/** A mix that stands at the moment when half of its items are done. */
export async function halfDone(mix: Mix, axis: Axis, items: number): Promise<Rig> {
  const [rig, done] = await begin(mix, axis, items);
  await rig.driver.advanceUntil(async () => done.size >= items / 2, Infinity);
  return rig;
}

/** How many times the work of a tenth of `items` they take. */
export async function growthOfMix(mix: Mix, axis: Axis, items: number): Promise<Work> {
  const workAt = (size: number): Promise<Work> => workOf(() => usageOfMix(mix, axis, size));
  return growthOf(await workAt(items / 10), await workAt(items));
}
