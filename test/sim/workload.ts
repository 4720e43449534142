// Turns a plan into DAGs through the public API.
import { asset } from "../../src/define/asset.ts";
import type { Dag } from "../../src/define/dag/types.ts";
import { dag } from "../../src/define/dag/dag.ts";
import type { AlertChannel, Definitions, TaskCallbackContext, TaskContext } from "../../src/define/definition.ts";
import type { Task } from "../../src/define/task/types.ts";
import { ASSET, POOL, ROUTED_QUEUE, START_MS, STORM_MS } from "./plan.ts";
import type { CircuitPlan, DagPlan, Plan, TaskPlan } from "./plan.ts";
import { BusyError, runTask, tenantOf } from "./task-code.ts";
import { keyOf, poolKeyOf, priorityOf } from "./tenants.ts";
import { instanceKey, runKey } from "./witness.ts";
import type { World } from "./world.ts";

const seconds = (count: number | undefined) => (count === undefined ? undefined : (`${count}s` as const));

const circuitOptions = ({ window, resetDelay, maxWait, key, ...rest }: CircuitPlan) => ({
  ...rest,
  window: seconds(window),
  resetDelay: seconds(resetDelay),
  maxWait: seconds(maxWait),
  key: key && { shared: "partner", split: tenantOf }[key],
});

function codeOptions(world: World, task: TaskPlan) {
  const { reschedule, circuit } = task;
  const tell = (name: string) => (context: TaskCallbackContext) =>
    world.witness.notified.add(`${name} ${instanceKey(context.dagId, { ...context, mapIndex: context.index })}`);
  return {
    retries: task.retries,
    retryDelay: seconds(task.retryDelay),
    backoff: task.exponential ? "exponential" : "fixed",
    deadline: seconds(task.deadline),
    retryPolicy: reschedule && {
      on: BusyError,
      action: "reschedule",
      delay: seconds(reschedule.delay),
      maxReschedules: reschedule.max,
      rescheduleTimeout: seconds(reschedule.timeout),
      holdPool: reschedule.holdPool,
    },
    circuitBreaker: circuit && circuitOptions(circuit),
    concurrency: task.concurrency,
    pool: task.pooled ? (task.poolKeyed ? { name: POOL, key: poolKeyOf } : POOL) : undefined,
    priority: task.priority,
    queue: task.routed ? ROUTED_QUEUE : undefined,
    ...(task.callbacks && { onSuccess: tell("onSuccess"), onFailure: tell("onFailure"), onRetry: tell("onRetry") }),
  };
}

function addTask(world: World, defined: Dag, task: TaskPlan, earlier: Map<string, Task>): Task {
  const { id, softFail } = task;
  const graph = {
    after: task.after.map((taskId) => earlier.get(taskId)!),
    triggerRule: task.triggerRule,
    when: task.when ? ({ runId }: TaskContext) => tenantOf({ runId }) === "tenant0" : undefined,
    dependsOnPast: task.dependsOnPast,
    updates: task.updatesAsset ? [asset(ASSET)] : [],
  };
  const code = (context: TaskContext) => runTask(world, task, context);
  const [wait, timeout] = [seconds(task.wait), seconds(task.timeout)];
  if (task.kind === "sleep") return defined.sleep(id, { ...graph, duration: wait } as never);
  if (task.kind === "event") return defined.waitForEvent(id, { ...graph, timeout: wait, softFail } as never);
  const options = { ...graph, ...codeOptions(world, task), each: task.each && earlier.get(task.each) };
  if (task.kind === "task") return defined.task(id, { ...options, timeout, run: code } as never);
  return defined.sensor(id, {
    ...options,
    softFail,
    timeout: wait,
    pokeTimeout: timeout,
    interval: "4s",
    poke: code,
  } as never);
}

function defineDag(world: World, plan: DagPlan): Dag {
  const { every } = plan;
  const tell = (name: string) => (context: { dagId: string; runId: string }) =>
    world.witness.notified.add(`${name} ${runKey(context.dagId, context.runId)}`);
  const defined = dag(plan.id, {
    ...(plan.readsAsset && { schedule: asset(ASSET) }),
    ...(every && {
      schedule: every === 60 ? "* * * * *" : { every: seconds(every)! },
      startDate: new Date(START_MS),
      endDate: new Date(START_MS + STORM_MS),
    }),
    catchup: plan.catchup,
    maxActiveRuns: plan.maxActiveRuns,
    overlap: plan.overlap,
    key: plan.hasKey ? keyOf : undefined,
    priority: plan.hasPriority ? priorityOf : undefined,
    maxActiveRunsPerKey: plan.maxActiveRunsPerKey,
    debounce: seconds(plan.debounce),
    maxConsecutiveFailedRuns: plan.maxConsecutiveFailedRuns,
    timeout: seconds(plan.timeout),
    deadline: seconds(plan.deadline),
    ...(plan.callbacks && {
      onSuccess: tell("onSuccess"),
      onDegraded: tell("onDegraded"),
      onFailure: tell("onFailure"),
    }),
  });
  const tasks = new Map<string, Task>();
  for (const task of plan.tasks) tasks.set(task.id, addTask(world, defined, task, tasks));
  return defined;
}

export function definePlan(
  world: World,
  { dags, pool, maxRunners, leaseTimeout, retention, alerts }: Plan,
): Definitions {
  const channel: AlertChannel = ({ kind, dagId }) => {
    if (world.faults.active && world.random.chance(0.3)) throw new Error("The alert channel is down.");
    if (kind === "run_failed") world.witness.notified.add(`alert ${dagId}`);
  };
  const rateLimit = pool.rateLimit && { limit: pool.rateLimit.limit, per: seconds(pool.rateLimit.per)! };
  return world.define({
    dags: dags.map((plan) => defineDag(world, plan)),
    pools: { [POOL]: { slots: pool.slots, rateLimit } },
    maxRunners,
    leaseTimeout: seconds(leaseTimeout),
    retention: seconds(retention),
    alerts: alerts ? [channel] : [],
  });
}
