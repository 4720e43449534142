import type { DagCommands, InputOf, InstanceQuery, OutputOf } from "../../contract/commands.ts";
import { limits } from "../../contract/limits.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { isoOrNull } from "../../engine/kernel/values/text.ts";
import type { Page } from "../../contract/views/common.ts";
import type { InstanceView } from "../../contract/views/instance.ts";
import { Instance } from "./instance.ts";
import { requireInstance, requireRun, requireTask } from "./run-storage.ts";
import { countStates } from "./run.ts";
import type { DagState } from "./state.ts";
import { describeTry } from "./tries.ts";
import { outputBytes, readOutput } from "./values.ts";
import { waitingOn } from "./waiting-on.ts";

const PAGE_BYTES = 4 * 1024 * 1024;

const isInTry = (instance: Instance): boolean => instance.tryOpen ?? (instance.isLeased && instance.runsCode);

function describeInstance(state: DagState, instance: Instance, withOutput: boolean): InstanceView {
  const isStarting = isInTry(instance) && !instance.tryOpen;
  // A mapped task's outputs can add up to more than one reply carries. Its items still show theirs.
  const output = withOutput && outputBytes(instance) <= limits.inputBytes ? readOutput(state, instance) : undefined;
  return {
    taskId: instance.shape.id,
    mapIndex: instance.mapIndex,
    state: instance.state,
    tryNumber: isStarting ? instance.tryNumber : (instance.tries ?? 0),
    rescheduleCount: instance.reschedules ?? 0,
    pokeCount: instance.pokes ?? 0,
    redeliveryCount: instance.redeliveries ?? 0,
    retryReason: instance.retryReason ?? null,
    note: instance.note ?? null,
    error: instance.error ?? null,
    output: JSON.parse(output ?? "null"),
    waitingOn: waitingOn(state, instance),
    startedAt: isoOrNull(isStarting ? instance.claimedAt : instance.startedAt),
    endedAt: isStarting ? null : isoOrNull(instance.endedAt),
    ranOn: instance.ranOn ?? null,
    itemCounts: instance.items === undefined ? null : countStates(instance.run.itemsOf(instance)),
    sentBy: instance.sentBy ?? null,
  };
}

export function getInstance(
  state: DagState,
  input: InputOf<DagCommands["getInstance"]>,
): OutputOf<DagCommands["getInstance"]> {
  const run = requireRun(state, input.runId);
  const instance = requireInstance(run, input.taskId, input.mapIndex);
  const latestTry = isInTry(instance) ? describeTry(instance) : null;
  return { instance: describeInstance(state, instance, true), runSeq: run.header.seq, latestTry };
}

/** A cursor is the task and item to go on from, which stays right while tasks are being mapped. */
function parseCursor(cursor = "0.0"): [task: number, item: number] {
  const match = /^(\d+)\.(\d+)$/.exec(cursor);
  if (!match) throw new Refusal("invalid", "The cursor is not one that this list gave. Pass its nextCursor unchanged.");
  return [Number(match[1]), Number(match[2])];
}

export function listInstances(state: DagState, query: InstanceQuery): Page<InstanceView> {
  const run = requireRun(state, query.runId);
  const only = query.taskId === undefined ? undefined : requireTask(run, query.taskId);
  const [firstTask, firstItem] = parseCursor(query.cursor);
  const items: InstanceView[] = [];
  let bytes = 0;
  for (let task = only ?? firstTask; task <= (only ?? run.graph.tasks.length - 1); task++) {
    const parent = run.tasks[task] ?? new Instance(run, task, -1);
    const group = parent.items && !query.fold ? run.itemsOf(parent) : [parent];
    for (const instance of group.slice(task === firstTask ? firstItem : 0)) {
      if (query.state !== undefined && instance.state !== query.state) continue;
      if (items.length === query.limit || bytes > PAGE_BYTES) {
        return { items, nextCursor: `${task}.${Math.max(0, instance.mapIndex)}` };
      }
      items.push(describeInstance(state, instance, !query.withoutOutputs));
      if (!query.withoutOutputs) bytes += outputBytes(instance);
    }
  }
  return { items, nextCursor: null };
}
