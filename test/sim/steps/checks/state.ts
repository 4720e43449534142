// No update of a DAG's state is lost, made twice, or kept from a step that failed.
import type { StepsWorld } from "../world.ts";

export async function readUpdates({ inspector }: StepsWorld, dagId: string): Promise<string[]> {
  const [entry] = (await inspector.callDag(dagId, "listState", { limit: 1 })).items;
  return (entry?.value as string[] | undefined) ?? [];
}

export async function checkState(world: StepsWorld): Promise<void> {
  const { committed, succeeded, executions } = world.witness;
  for (const { id: dagId } of world.plan.dags) {
    const updates = await readUpdates(world, dagId);
    const owed = [
      ...committed.flatMap(([of, update]) => (of === dagId ? update : [])),
      ...[...succeeded].flatMap((pass) => (pass.dagId === dagId ? pass.updates : [])),
    ];
    for (const update of new Set(owed)) {
      if (updates.includes(update)) world.judge("updateKept");
      else world.violate("state", `The update "${update}" is lost.`);
    }
    const made = new Set<string>();
    for (const update of updates) {
      const [life, name, executionId] = update.split(" ");
      if (made.has(`${life} ${name}`)) world.violate("state", `The update "${update}" was made twice.`);
      made.add(`${life} ${name}`);
      if (executions.find(({ id }) => id === executionId)?.threw)
        world.violate("state", `The update "${update}" is from a step that failed.`);
    }
  }
}
