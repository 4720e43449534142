// Nothing is spent, and nothing is kept from others, for work that is not there.
import type { Holder } from "../../../src/engine/guard/holders.ts";
import { poolObjectName } from "../../../src/engine/kernel/names.ts";
import { listJson, NEVER } from "../../../src/engine/kernel/storage/store.ts";
import { POOL } from "../plan.ts";
import type { Stage } from "../stage.ts";
import type { World } from "../world.ts";

const HOUR_MS = 3_600_000;
/** What a fault has delayed or lost is made good within this time. */
const AFTER_FAULT_MS = 120_000;
const LONGEST_RESERVED_MS = 10_000;

/** `visit` is what the minute trigger does. */
export async function checkIdleWritesNothing(world: Stage, visit: () => void): Promise<void> {
  const { meter, objects } = world.platform;
  const written = () => meter.counts.rowsWritten + meter.counts.d1BytesSent;
  const anHour = () => {
    world.clock.setTimer(HOUR_MS, () => {});
    return world.runUntil(world.clock.nowMs + HOUR_MS);
  };
  // The checks before this one may have revived a dropped alarm.
  await anHour();
  const before = written();
  for (const restarts of [false, true]) {
    if (restarts) for (const object of [...objects.dag.values(), ...objects.task.values()]) object.evict();
    visit();
    await anHour();
  }
  if (written() > before) world.violate("idle", "The deployment writes while it has nothing to do.");
}

export function checkNoIdleReservation(world: World): void {
  const { clock, faults, platform, witness } = world;
  const store = platform.objects.task.get(poolObjectName(POOL))?.store;
  for (const [key, { reserved, since }] of store ? listJson<Holder>(store, { prefix: "slot/", limit: NEVER }) : []) {
    if (!reserved || clock.nowMs - since < LONGEST_RESERVED_MS || since - faults.lastDelayAtMs < AFTER_FAULT_MS)
      continue;
    if (witness.executions.some(({ endMs }) => endMs > since)) continue;
    world.violate("idle", `The pool has kept ${key} for ${clock.nowMs - since} ms, while nothing ran.`);
  }
}
