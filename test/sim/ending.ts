// What the objects say once everything has come to rest.
import type { Runtime } from "../../src/engine/kernel/runtime.ts";
import { Refusal } from "../../src/engine/kernel/refusal.ts";
import { isTaskFinished } from "../../src/contract/states.ts";
import type { InstanceView } from "../../src/contract/views/instance.ts";
import type { RunView } from "../../src/contract/views/run.ts";
import type { DagPlan, TaskPlan } from "./plan.ts";
import { instanceKey, runKey } from "./witness.ts";
import type { World } from "./world.ts";

export interface FinalInstance extends InstanceView {
  key: string;
  task: TaskPlan;
}

export interface FinalRun {
  key: string;
  dag: DagPlan;
  view: RunView;
  runSeq: number;
  /** Every task, and every item of a mapped one. */
  instances: FinalInstance[];
  /** No clear, mark, replay or backfill has changed what its tasks did. */
  untouched: boolean;
}

async function readRun(world: World, client: Runtime, dag: DagPlan, runId: string): Promise<FinalRun> {
  const view = await client.callDag(dag.id, "getRun", { runId });
  const list = async (fold: boolean) =>
    (await client.callDag(dag.id, "listInstances", { runId, fold, limit: 1_000 })).items;
  const tasks = await list(true);
  const items = dag.tasks.some((task) => task.each) ? (await list(false)).filter((item) => item.mapIndex >= 0) : [];
  const { runSeq } = await client.callDag(dag.id, "getInstance", { runId, taskId: "t0", mapIndex: -1 });
  const key = runKey(dag.id, runId);
  const instances = [...tasks, ...items].map((instance) => ({
    ...instance,
    key: instanceKey(dag.id, { runId, ...instance }),
    task: dag.tasks.find((task) => task.id === instance.taskId)!,
  }));
  const untouched = !world.witness.repairedRuns.has(key) && !world.witness.reopenedDags.has(dag.id);
  return { key, dag, view, runSeq, instances, untouched };
}

/** Every run that anyone has heard of and that its object still has. */
export async function readRuns(world: World, client: Runtime): Promise<FinalRun[]> {
  const runs: FinalRun[] = [];
  for (const dag of world.plan.dags) {
    for (const runId of world.witness.runIdsOf(dag.id)) {
      try {
        runs.push(await readRun(world, client, dag, runId));
      } catch (error) {
        if (!(error instanceof Refusal && error.kind === "not_found")) throw error;
      }
    }
  }
  return runs;
}

/** A task of it waits by `dependsOnPast` for one that has ended badly, which only an operator can change. */
export function isRightlyBlocked(run: FinalRun, runs: FinalRun[]): boolean {
  const inOrder = runs
    .filter(({ dag }) => dag === run.dag)
    .toSorted((a, b) => Date.parse(a.view.logicalDate) - Date.parse(b.view.logicalDate) || a.runSeq - b.runSeq);
  // A run that began while a deploy had taken the task away does not count as the one before.
  const earlier = inOrder.slice(0, inOrder.indexOf(run)).flatMap(({ instances }) => instances);
  return run.instances.some(({ taskId, waitingOn }) => {
    const past = earlier.findLast((instance) => instance.taskId === taskId && instance.mapIndex === -1);
    return waitingOn?.kind === "past" && past !== undefined && isTaskFinished(past.state) && past.state !== "success";
  });
}
