// No pool or cap is exceeded, and a routed task runs nowhere but on its queue.
import { limits } from "../../../src/contract/limits.ts";
import { poolObjectName } from "../../../src/engine/kernel/names.ts";
import type { FinalRun } from "../ending.ts";
import { POOL, ROUTED_QUEUE } from "../plan.ts";
import type { World } from "../world.ts";
import { mostAtOnce, type Span } from "./overlap.ts";

function checkCap(world: World, what: string, cap: number, spans: (Span & { id: string })[]): void {
  const most = mostAtOnce(spans);
  if (most.length > cap) world.violate("caps", `${what} is ${cap}, and had ${most.map(({ id }) => id).join(", ")}.`);
}

function checkPool(world: World): void {
  const { slots, rateLimit } = world.plan.pool;
  const pooled = world.witness.executions.filter(({ task }) => task.pooled);
  checkCap(world, "The pool's size", slots, pooled);
  const starts = [];
  for (const { id, passes } of pooled) {
    const pass = passes.findLast(({ name }) => name === poolObjectName(POOL));
    if (!pass) return world.violate("caps", `${id} ran without a slot.`);
    starts.push({ id, startMs: pass.toMs, endMs: pass.fromMs + (rateLimit?.per ?? 0) * 1000 });
  }
  if (rateLimit) checkCap(world, "The pool's rate limit", rateLimit.limit, starts);
}

function checkRunCaps(world: World, runs: FinalRun[]): void {
  // A run that waits on `dependsOnPast` gives up its place, which its start and end do not show.
  for (const dag of world.plan.dags.filter(({ tasks }) => !tasks.some((task) => task.dependsOnPast))) {
    const spans = runs
      .filter((run) => run.dag === dag && run.untouched && run.view.startedAt !== null)
      .map(({ key, view, runSeq }) => ({
        id: key,
        orderKey: view.key,
        runSeq,
        startMs: Date.parse(view.startedAt!),
        endMs: Date.parse(view.endedAt!),
      }));
    checkCap(world, "maxActiveRuns", dag.overlap === "allow" ? (dag.maxActiveRuns ?? Infinity) : 1, spans);
    const keyed = spans.filter(({ orderKey }) => orderKey !== null).toSorted((a, b) => a.runSeq - b.runSeq);
    for (const inLine of Map.groupBy(keyed, ({ orderKey }) => orderKey).values()) {
      const early = inLine.find(({ startMs }, index) => startMs < (inLine[index - 1]?.endMs ?? 0));
      if (early) world.violate("caps", `${early.id} started before an older run with its key had ended.`);
    }
  }
}

export function checkCaps(world: World, runs: FinalRun[]): void {
  const { executions } = world.witness;
  checkPool(world);
  checkRunCaps(world, runs);
  for (const [task, ofTask] of Map.groupBy(executions, (execution) => execution.task)) {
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
