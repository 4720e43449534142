// Turns a plan into DAGs through the public API.
import { z } from "zod";
import type { Definitions, TaskContext } from "../../../src/define/definition.ts";
import { dag, settled, type Dag, type Task } from "../../../src/index.ts";
import { POOL } from "../plan.ts";
import { BusyError } from "../task-code.ts";
import type { DagPlan, TaskPlan } from "./plan.ts";
import { runTask, SpoiledError } from "./task-code.ts";
import type { StepsWorld } from "./world.ts";

const seconds = (count: number | undefined) => (count === undefined ? undefined : (`${count}s` as const));

export interface Code {
  version: number;
  dags: Map<string, Dag>;
}

function defineDag(world: StepsWorld, code: Code, plan: DagPlan): Dag {
  const defined = dag(plan.id, {
    params: z.object({ call: z.string().optional() }),
    maxActiveRuns: plan.maxActiveRuns,
    timeout: seconds(plan.timeout),
  }) as unknown as Dag;
  const tasks = new Map<string, Task>();
  const add = (task: TaskPlan): Task => {
    const handle = (id: string) => (task.settled.includes(id) ? settled(tasks.get(id)!) : tasks.get(id));
    return defined.task(task.id, {
      after: task.after.map(handle),
      each: task.each && handle(task.each),
      teardownOf: task.role === "teardown" ? tasks.get("setup") : undefined,
      retries: task.retries,
      retryDelay: "3s",
      timeout: "20s",
      deadline: seconds(task.deadline),
      retryPolicy: [
        { on: BusyError, action: "reschedule", delay: "2s", maxReschedules: 2 },
        { on: SpoiledError, action: "retry", fresh: true },
      ],
      concurrency: task.concurrency,
      pool: task.pooled ? POOL : undefined,
      circuitBreaker: task.circuit && { maxFailures: 2, resetDelay: "10s", whenOpen: task.circuit },
      run: (context: TaskContext) => runTask(world, code, task, context),
    } as never);
  };
  for (const task of plan.tasks) tasks.set(task.id, add(task));
  return defined;
}

export function defineVersion(world: StepsWorld, version: number): Definitions {
  const { dags, slots, maxRunners, leaseTimeout } = world.plan;
  const code: Code = { version, dags: new Map() };
  for (const plan of dags) code.dags.set(plan.id, defineDag(world, code, plan));
  return world.define({
    dags: [...code.dags.values()],
    pools: { [POOL]: { slots } },
    maxRunners,
    leaseTimeout: seconds(leaseTimeout),
  });
}
