// The code of every simulated task: it takes a random time and ends in a random way.
import type { TaskContext } from "../../src/define/definition.ts";
import { FailError, SkipError } from "../../src/define/errors.ts";
import type { Process } from "../../src/testing/platform/process.ts";
import type { TaskPlan } from "./plan.ts";
import { instanceKey, type Execution, type Pass } from "./witness.ts";
import type { World } from "./world.ts";

export class BusyError extends Error {}

export const tenantOf = ({ runId }: { runId: string }): string => `tenant${runId.charCodeAt(runId.length - 1) % 2}`;

function circuitName({ circuit }: TaskPlan, context: TaskContext): string | undefined {
  if (!circuit) return undefined;
  if (circuit.key === "shared") return "shared/partner";
  const own = `task/${context.dagId}/${context.taskId}`;
  return circuit.key === "split" ? `${own}/${tenantOf(context)}` : own;
}

export const processOf = ({ env }: TaskContext): Process => (env as unknown as { process(): Process }).process();

function begin(world: World, task: TaskPlan, context: TaskContext): Execution {
  const { dagId, runId, taskId, index: mapIndex, tryNumber, inputs, idempotencyKey, signal } = context;
  const { witness, clock } = world;
  const process = processOf(context);
  const key = instanceKey(dagId, { runId, taskId, mapIndex });
  const execution: Execution = {
    dagId,
    runId,
    taskId,
    mapIndex,
    tryNumber,
    item: context.item,
    idempotencyKey,
    task,
    process,
    id: `x${witness.executions.length}`,
    inputs: inputs as Execution["inputs"],
    circuit: circuitName(task, context),
    passes: passesFor(world, process, key, circuitName(task, context)),
    startMs: clock.nowMs,
    endMs: Infinity,
    timedOut: false,
  };
  witness.executions.push(execution);
  world.trace(`${execution.id} starts: ${key}, try ${tryNumber}`);
  const stop = () => (execution.endMs = Math.min(execution.endMs, clock.nowMs));
  process.onKill(stop);
  signal.addEventListener("abort", () => {
    execution.timedOut = execution.result === undefined;
    stop();
  });
  return execution;
}

function drawResult({ random }: World, task: TaskPlan, id: string): unknown {
  if (random.chance(task.failRate)) {
    if (task.reschedule && random.chance(0.75)) throw new BusyError(`${id} is busy`);
    throw random.chance(0.15) ? new FailError(`${id} gave up`) : new Error(`${id} broke`);
  }
  if (random.chance(0.03)) throw new SkipError(`${id} is not needed`);
  if (task.kind === "sensor" && random.chance(0.6)) return false;
  if (!task.lists) return id;
  // Now and then more items than fit in one stored page.
  return random.chance(0.005) ? random.times(65, 70, () => id) : random.times(0, random.pick([3, 3, 9]), () => id);
}

/** Longer than the storm delays a call and its answer, unless it makes them slow. */
const ASKED_AHEAD_MS = 1_000;

/** An instance's own pass counts, unless its circuit has said since, and only just, that it is closed. */
function passesFor(
  { witness, clock, faults }: World,
  process: Process,
  key: string,
  circuit: string | undefined,
): Pass[] {
  const ahead = witness
    .passesOf(process, circuit ?? "")
    .filter(({ toMs }) => faults.fired.callSlow || clock.nowMs - toMs < ASKED_AHEAD_MS);
  return [...witness.passesOf(process, key), ...ahead].sort((a, b) => a.toMs - b.toMs);
}

export async function runTask(world: World, task: TaskPlan, context: TaskContext): Promise<unknown> {
  const { random, faults, clock } = world;
  // A kill cannot stop the microtasks that an invocation had already queued.
  if (!processOf(context).alive) return new Promise(() => {});
  const execution = begin(world, task, context);
  const { id, process } = execution;
  if (random.chance(0.15)) context.log(`${id} is at work`);
  const durationMs = random.chance(0.5) ? 0 : random.int(1, random.pick([40, 2_000, 2_000, 9_000]));
  if (task.crashes) process.kill();
  else if (faults.strikes("consumerDiesInTask")) process.setTimer(random.int(0, durationMs), () => process.kill());
  // It does not heed its signal, so a result can come after a timeout, a cancel or a clear.
  if (durationMs > 0 || !process.alive) await new Promise<void>((resolve) => process.setTimer(durationMs, resolve));
  execution.endMs = Math.min(execution.endMs, clock.nowMs);
  execution.result = "threw";
  const output = drawResult(world, task, id);
  execution.result = "returned";
  return output;
}
