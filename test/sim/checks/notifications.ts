// Callbacks and alerts run at least once, and no update of an asset is lost.
import type { FinalRun } from "../ending.ts";
import type { World } from "../world.ts";

const runCallbacks: Record<string, string> = { success: "onSuccess", degraded: "onDegraded", failed: "onFailure" };

/** What an open circuit fails belongs to the circuit's alert. */
const failedByItself = ({ instances }: FinalRun): boolean =>
  instances.some(({ state, error }) => state === "failed" && error !== null && error.name !== "CircuitOpenError");

export function checkNotifications(world: World, runs: FinalRun[]): void {
  const { notified, doomedRuns } = world.witness;
  const expectCall = (name: string) => {
    if (!notified.has(name)) world.violate("notifications", `Nobody was told: ${name}.`);
  };
  const readerRuns = runs.filter(({ view }) => view.trigger === "asset");
  const readerKeepsAll =
    doomedRuns.size === 0 && !world.plan.retention && world.plan.dags.some((dag) => dag.readsAsset);
  for (const { key, dag, view, instances } of runs.filter(({ untouched }) => untouched)) {
    if (dag.callbacks && runCallbacks[view.state]) expectCall(`${runCallbacks[view.state]} ${key}`);
    for (const instance of instances) {
      const { task, state, mapIndex, endedAt } = instance;
      if (state !== "success" || (task.each && mapIndex === -1)) continue;
      // A deploy may have taken the last task away, and its callback with it.
      const stillDefined = task !== dag.tasks.at(-1) || !world.faults.fired.deploy;
      if (task.callbacks && stillDefined) expectCall(`onSuccess ${instance.key}`);
      if (
        task.updatesAsset &&
        stillDefined &&
        readerKeepsAll &&
        !readerRuns.some((run) => run.view.createdAt >= endedAt!)
      ) {
        world.violate("notifications", `No run followed the update by ${instance.key}.`);
      }
    }
  }
  if (!world.plan.alerts) return;
  for (const dag of world.plan.dags) {
    if (runs.some((run) => run.dag === dag && run.untouched && run.view.state === "failed" && failedByItself(run)))
      expectCall(`alert ${dag.id}`);
  }
}
