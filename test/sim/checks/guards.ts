// At rest, no circuit or pool holds anything, and history shows each circuit as its object does.
import { describeCircuit } from "../../../src/engine/guard/circuit-view.ts";
import { poolObjectName } from "../../../src/engine/kernel/names.ts";
import type { Runtime } from "../../../src/engine/kernel/runtime.ts";
import { POOL } from "../plan.ts";
import type { World } from "../world.ts";
import { expectEqual } from "./history.ts";

export async function checkGuardsAtRest(world: World, client: Runtime): Promise<void> {
  const { history, definitions, objects } = world.platform;
  for (const { name, snapshot } of history.read("circuit")) {
    const view = await client.callTask(name, "getCircuit", { spec: snapshot.spec });
    expectEqual(world, name, describeCircuit(name, snapshot, world.clock.nowMs), view);
    if (view.waiting > 0) world.violate("circuit", `${name} still has ${view.waiting} waiting.`);
  }
  if (!objects.task.has(poolObjectName(POOL))) return;
  const { used, waiting } = await client.callTask(poolObjectName(POOL), "getPool", {
    spec: definitions.pools.get(POOL)!,
  });
  if (used + waiting > 0) world.violate("caps", `The pool ends with ${used} slots used and ${waiting} waiting.`);
}
