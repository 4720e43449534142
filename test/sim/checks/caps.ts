// No pool or cap is exceeded, and a routed task runs nowhere but on its queue.
import { limits } from "../../../src/contract/limits.ts";
import { poolObjectName } from "../../../src/engine/kernel/names.ts";
import type { FinalRun } from "../ending.ts";
import { POOL, ROUTED_QUEUE } from "../plan.ts";
import { keyCapOf, poolKeyOf, steadyDags } from "../tenants.ts";
import type { Execution } from "../witness.ts";
import type { World } from "../world.ts";
import { mostAtOnce, type Span } from "./overlap.ts";

function checkCap(world: World, what: string, cap: number, spans: (Span & { id: string })[]): void {
  const most = mostAtOnce(spans);
  if (most.length > cap) world.violate("caps", `${what} is ${cap}, and had ${most.map(({ id }) => id).join(", ")}.`);
}

function checkPool(world: World): void {
  const { slots, rateLimit } = world.plan.pool;
  const pooled = world.witness.executions.filter(({ task }) => task.pooled);
  const passOf = ({ passes }: Execution) => passes.findLast(({ name }) => name === poolObjectName(POOL));
  const without = pooled.find((execution) => !passOf(execution));
  if (without) return world.violate("caps", `${without.id} ran without a slot.`);
  // After a deploy, only the request shows which version of the code ran.
  const keyOf = (execution: Execution) =>
    world.witness.tenancyChanged
      ? passOf(execution)!.poolKey
      : execution.task.poolKeyed
        ? poolKeyOf(execution)
        : undefined;
  for (const [key = "no key", ofKey] of Map.groupBy(pooled, keyOf)) {
    checkCap(world, `The pool's size for ${key}`, slots, ofKey);
    if (!rateLimit) continue;
    const starts = ofKey.map((execution) => {
      const { fromMs, toMs } = passOf(execution)!;
      return { id: execution.id, startMs: toMs, endMs: fromMs + rateLimit.per * 1000 };
    });
    checkCap(world, `The pool's rate limit for ${key}`, rateLimit.limit, starts);
  }
}

function checkRunCaps(world: World, runs: FinalRun[]): void {
  for (const dag of steadyDags(world)) {
    const spans = runs
      .filter((run) => run.dag === dag && run.untouched && run.view.startedAt !== null)
      .map(({ key, view, runSeq }) => ({
        id: key,
        view,
        runSeq,
        startMs: Date.parse(view.startedAt!),
        endMs: Date.parse(view.endedAt!),
      }));
    const isOneAtATime = dag.overlap !== "allow" && !dag.hasKey;
    checkCap(world, "maxActiveRuns", isOneAtATime ? 1 : (dag.maxActiveRuns ?? Infinity), spans);
    const keyed = spans.filter(({ view }) => dag.hasKey || view.key !== null).toSorted((a, b) => a.runSeq - b.runSeq);
    for (const [key, ofKey] of Map.groupBy(keyed, ({ view }) => view.key)) {
      checkCap(world, `The cap of the key ${key}`, keyCapOf(dag), ofKey);
      const inLine = ofKey.filter(({ view }) => view.runAt === null);
      for (const ofRank of Map.groupBy(inLine, ({ view }) => `${view.priority} ${view.backfillId}`).values()) {
        const early = ofRank.find(({ startMs }, index) => startMs < (ofRank[index - 1]?.startMs ?? 0));
        if (early) world.violate("caps", `${early.id} started before an older run with its key.`);
      }
    }
  }
}

export function checkCaps(world: World, runs: FinalRun[]): void {
  const { executions } = world.witness;
  const plannedTask = ({ dagId, taskId }: Execution) =>
    world.plan.dags.find(({ id }) => id === dagId)!.tasks.find(({ id }) => id === taskId)!;
  checkPool(world);
  checkRunCaps(world, runs);
  for (const [task, ofTask] of Map.groupBy(executions, plannedTask)) {
    if (task.concurrency) checkCap(world, `The concurrency of ${task.id}`, task.concurrency, ofTask);
  }
  for (const ofInvocation of Map.groupBy(executions, (execution) => execution.process).values()) {
    checkCap(world, "The most in one invocation", limits.tasksInFlight, ofInvocation);
  }
  for (const { id, task, process } of executions) {
    if (task.routed !== (process.name === ROUTED_QUEUE)) {
      world.violate("caps", `${id} ran on the wrong queue.`);
    }
  }
}
