// No cap was exceeded, and nothing is held or stored for work that is gone.
import { poolObjectName } from "../../../../src/engine/kernel/names.ts";
import { NEVER } from "../../../../src/engine/kernel/storage/store.ts";
import { mostAtOnce } from "../../checks/overlap.ts";
import { POOL } from "../../plan.ts";
import type { Pass } from "../witness.ts";
import type { StepsWorld } from "../world.ts";

function checkCap(world: StepsWorld, what: string, cap: number, passes: Pass[]): void {
  // Steps that run side by side share their task's slot.
  const spans = passes.flatMap(({ id, busy }) => {
    const endMs = Math.max(...busy.map((span) => span.endMs));
    return busy[0] ? { id, startMs: busy[0].startMs, endMs } : [];
  });
  const most = mostAtOnce(spans);
  if (most.length === cap) world.judge("capReached");
  if (most.length > cap) world.violate("caps", `${what} is ${cap}, and had ${most.map(({ id }) => id).join(", ")}.`);
}

export async function checkCaps(world: StepsWorld): Promise<void> {
  const { witness, platform, plan, inspector } = world;
  const pooled = witness.passes.filter(({ task }) => task.pooled);
  checkCap(world, "The pool's size", plan.slots, pooled);
  for (const [task, passes] of Map.groupBy(witness.passes, (pass) => pass.task))
    if (task.concurrency) checkCap(world, `The concurrency of ${task.id}`, task.concurrency, passes);
  const spec = platform.definitions.pools.get(POOL)!;
  const { used, waiting } = await inspector.callTask(poolObjectName(POOL), "getPool", { spec });
  if (used + waiting > 0) world.violate("caps", `The pool ends with ${used} slots used and ${waiting} waiting.`);
}

/** For when retention has removed every run. */
export function checkNothingIsLeft(world: StepsWorld): void {
  for (const [dagId, { store }] of world.platform.objects.dag) {
    for (const prefix of ["run/", "steps/", "watches/", "jobs/"])
      for (const [key] of store.list({ prefix, limit: NEVER })) world.violate("idle", `${dagId} still stores ${key}.`);
  }
}
