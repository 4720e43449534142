// Keys, priorities, a debounce and keyed pools, laid over a seed's plan.
import type { DagPlan, Plan, Tenancy } from "./plan.ts";
import { Random } from "./random.ts";
import type { World } from "./world.ts";

/** Lower seeds have no tenants, so those that once found a fault still mean what they did. */
export const FIRST_TENANT_SEED = 200_000;

interface OfRun {
  runId: string;
}

function drawFor({ runId }: OfRun, salt: number): Random {
  return new Random(Buffer.from(runId).reduce((hash, byte) => Math.imul(hash, 31) + byte, salt));
}

/** One tenant has the front of a crowd, and many of the rest. Some have no key, and for a few the function throws. */
export function keyOf(run: OfRun): string | undefined {
  const random = drawFor(run, 1);
  if (random.chance(0.03)) throw new Error("No such tenant");
  if (/^c[0-4]-/.test(run.runId)) return "big";
  return random.pick(["big", "big", "big/ger", "b", "b", "c", undefined]);
}

export const priorityOf = (run: OfRun): number => drawFor(run, 2).pick([0, 0, 0, 0, 0, 3, 3, -2]);

export const poolKeyOf = (run: OfRun): string => drawFor(run, 3).pick(["p", "p", "p/q", "r"]);

export const keyCapOf = ({ hasKey, overlap, maxActiveRunsPerKey = Infinity }: DagPlan): number =>
  hasKey && overlap === "allow" ? maxActiveRunsPerKey : 1;

/** Those whose runs' times show their caps and their order. A run that waits on `dependsOnPast` gives up its place unseen. */
export const steadyDags = ({ plan, witness }: World): DagPlan[] =>
  witness.tenancyChanged ? [] : plan.dags.filter(({ tasks }) => !tasks.some((task) => task.dependsOnPast));

function drawTenancy(random: Random, { overlap, catchup }: DagPlan): Tenancy & Pick<DagPlan, "maxActiveRuns"> {
  const hasKey = random.chance(0.8);
  return {
    hasKey,
    maxActiveRuns: hasKey || overlap === "allow" ? random.maybe(0.6, () => random.int(1, 3)) : undefined,
    maxActiveRunsPerKey: hasKey && overlap === "allow" ? random.maybe(0.5, () => random.int(1, 2)) : undefined,
    debounce: catchup ? undefined : random.maybe(0.2, () => random.pick([1, 2, 10])),
    hasPriority: random.chance(0.4),
  };
}

/** What a deploy makes of a DAG. */
export function changeTenancy(random: Random, dag: DagPlan): DagPlan {
  const turnsPast = random.chance(0.4);
  const tasks = dag.tasks.map((task, index) => ({
    ...task,
    poolKeyed: random.chance(0.5),
    dependsOnPast: turnsPast ? index === 0 && !dag.tasks.some((each) => each.dependsOnPast) : task.dependsOnPast,
  }));
  return { ...dag, ...drawTenancy(random, dag), tasks };
}

/** It has chance of its own, so the rest of the plan is what it would have been. Returns whether the seed has tenants. */
export function addTenants(plan: Plan, seed: number): boolean {
  const random = new Random(seed ^ 0x2545f491);
  if (seed < FIRST_TENANT_SEED || random.chance(0.2)) return false;
  for (const dag of plan.dags) {
    Object.assign(dag, drawTenancy(random, dag), { crowd: random.maybe(0.7, () => random.int(4, 16)) });
    // A crowd that no cap holds back meets at its first task.
    if (dag.overlap === "allow" && dag.tasks[0]!.kind === "task" && random.chance(0.2)) {
      dag.maxActiveRuns = dag.maxActiveRunsPerKey = undefined;
      dag.tasks[0]!.concurrency = 1;
    }
    for (const task of dag.tasks) {
      task.pooled ||= (task.kind === "task" || task.kind === "sensor") && random.chance(0.2);
      task.poolKeyed = random.chance(0.6);
      if (task.pooled && task.reschedule) task.reschedule.holdPool ||= random.chance(0.3);
    }
  }
  return (plan.hasTenants = true);
}
