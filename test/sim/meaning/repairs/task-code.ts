// The code of each task: it records what it sees, computes its output from that, and may pay or hand out a URL.
import type { TaskContext } from "../../../../src/define/definition.ts";
import { SkipError } from "../../../../src/define/errors.ts";
import { processOf } from "../../task-code.ts";
import { canonical } from "../json.ts";
import type { Params } from "../params.ts";
import { changeList, drawList } from "./lists.ts";
import type { TaskPlan } from "./plan.ts";
import type { RepairsWorld } from "./world.ts";

/** One call of a task's code. */
export interface Execution {
  id: string;
  /** Its place among all executions and commands. */
  step: number;
  /** A param that no other run has, not even a later one with the same id. */
  batch: string;
  version: number;
  task: TaskPlan;
  index: number;
  key: string;
  params: Params;
  item: unknown;
  inputNames: string[];
  inputs: Record<string, unknown>;
  /** The inputs that threw when they were read. */
  unreadable: string[];
  urls: string[];
  result?: { output: unknown } | "threw";
}

export const nameOf = (item: unknown): string => (item as { name?: string } | null | undefined)?.name ?? "nobody";

function begin(world: RepairsWorld, version: number, task: TaskPlan, context: TaskContext): Execution {
  const { runId, index, idempotencyKey: key, item } = context;
  const params = context.params as Params;
  const step = world.nextStep();
  const execution: Execution = {
    id: `x${step} (${runId}/${task.id}/${index})`,
    step,
    batch: params.batch as string,
    version,
    task,
    index,
    key,
    params,
    item,
    inputNames: Object.keys(context.inputs as object),
    inputs: {},
    unreadable: [],
    urls: [],
  };
  world.executionsOf(execution.batch).push(execution);
  if (world.tracing) world.trace(`${execution.id} starts on version ${version}: key ${key}, item ${canonical(item)}`);
  return execution;
}

function readInputs(execution: Execution, context: TaskContext): void {
  for (const name of execution.task.reads) {
    try {
      execution.inputs[name] = (context.inputs as Record<string, unknown>)[name];
    } catch (error) {
      execution.unreadable.push(name);
      if (!execution.task.catches) throw error;
    }
  }
}

function handOutUrls(world: RepairsWorld, execution: Execution, context: TaskContext): void {
  for (const wait of world.versions[execution.version]!.filter(({ urlFrom }) => urlFrom === execution.task.id)) {
    const url = context.eventUrl(wait.id);
    execution.urls.push(url);
    world.operator.answerLater(url);
  }
}

function fetchList({ random, lists }: RepairsWorld, { batch, task }: Execution): unknown {
  const earlier = lists.get(`${batch}/${task.id}`);
  const list = earlier ? changeList(random, earlier) : drawList(random);
  lists.set(`${batch}/${task.id}`, list);
  return list;
}

/** It has few values, so that a map over a map meets equal items, and items that come back. */
function compute({ random }: RepairsWorld, { params, inputs, item, urls }: Execution): object {
  const digest = Buffer.from(canonical([params.nonce, inputs, item])).reduce((sum, byte) => sum + byte, 0);
  return { name: nameOf(item), total: (digest + Number(random.chance(0.3))) % 3, urls };
}

async function perform(world: RepairsWorld, execution: Execution, context: TaskContext): Promise<unknown> {
  const { random, faults } = world;
  const { task } = execution;
  readInputs(execution, context);
  handOutUrls(world, execution, context);
  const receipt = task.role === "pay" && world.payments.call(execution.key, execution).id;
  await world.work(context);
  if (faults.active && random.chance(task.failRate)) throw new Error(`${execution.id} broke`);
  if (faults.active && random.chance(task.each ? 0.05 : 0.02)) throw new SkipError(`${execution.id} is not needed`);
  return task.role === "list" ? fetchList(world, execution) : { ...compute(world, execution), receipt };
}

export async function runTask(world: RepairsWorld, version: number, task: TaskPlan, context: TaskContext) {
  // A kill cannot stop the microtasks that an invocation had already queued.
  if (!processOf(context).alive) return new Promise(() => {});
  const execution = begin(world, version, task, context);
  try {
    execution.result = { output: await perform(world, execution, context) };
    return execution.result.output;
  } catch (error) {
    execution.result = "threw";
    throw error;
  }
}
