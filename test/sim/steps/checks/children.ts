// A call makes one run, and that run does not go on when nobody can want it any more.
import { runKey } from "../../witness.ts";
import type { Look, StepsWorld } from "../world.ts";

export function checkChildrenStartOnce(world: StepsWorld): void {
  const { passes, deleted } = world.witness;
  for (const [call, ofCall] of Map.groupBy(passes, (pass) => pass.call)) {
    if (call === undefined || ofCall.some(({ dagId, runId }) => deleted.has(runKey(dagId, runId)))) continue;
    const runs = new Set(ofCall.map(({ runId, runSeq }) => `${runId}#${runSeq}`));
    if (runs.size > 1) world.violate("children", `One call has started ${[...runs].join(" and ")}.`);
  }
}

/** For a deployment at rest. A caller that has failed may be cleared, and would then go on waiting. */
export function checkNoOrphans(world: StepsWorld, looks: Look[]): void {
  const { witness } = world;
  for (const child of looks) {
    const { calledBy, endedAt, note } = child.run;
    if (!calledBy || witness.repairsOf(child).some(({ by }) => by === "operator")) continue;
    const waits = witness.runs.get(runKey(child.dagId, child.runId))?.waits;
    const isCancelled = note?.includes("no longer waits");
    if (isCancelled) {
      if (waits) world.judge("childCancelled");
      else world.violate("children", `${child.runId} was cancelled with a caller that did not wait for it.`);
    }
    // One that is cancelled may still have a teardown to run.
    if (!waits || isCancelled || endedAt !== null) continue;
    const caller = looks
      .find(({ dagId, runId }) => dagId === calledBy.dagId && runId === calledBy.runId)
      ?.instances.find(({ taskId, mapIndex }) => taskId === calledBy.taskId && mapIndex === calledBy.mapIndex);
    if (!caller || ["success", "skipped", "upstream_failed", "cancelled"].includes(caller.state))
      world.violate("children", `${child.runId} goes on, and its caller is ${caller?.state ?? "gone"}.`);
  }
}
