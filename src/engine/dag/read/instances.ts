import type { DagCommands, InputOf, InstanceQuery, OutputOf } from "../../../contract/commands.ts";
import { limits } from "../../../contract/limits.ts";
import type { Page } from "../../../contract/views/common.ts";
import type { InstanceView } from "../../../contract/views/instance.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { clip, isoOrNull } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import type { Instance } from "../model/run.ts";
import { countsOf } from "../model/tally.ts";
import { hasStaleItems, outputBytes } from "../storage/outputs.ts";
import { describeTry } from "../tasks/try-records.ts";
import { requireInstance, requireRun, requireTask } from "./require.ts";
import { waitingOn } from "./waiting-on.ts";

const PAGE_BYTES = 4 * 1024 * 1024;
const ITEM_PREVIEW_LENGTH = 200;

const isInTry = ({ tries, lease, runsCode }: Instance): boolean => tries.isOpen || (lease !== undefined && runsCode);

const keptFrom = ({ run, shape }: Instance): string | undefined =>
  Object.entries(run.header.eventSenders ?? {}).find(([taskId]) => taskId === shape.id)?.[1];

const previewItem = (dag: Dag, item: Instance): string | null =>
  item.mapIndex < 0 || hasStaleItems(item.parent) ? null : clip(dag.values.readItem(item), ITEM_PREVIEW_LENGTH);

function describeInstance(dag: Dag, instance: Instance, withOutput: boolean): InstanceView {
  const { tries, ended, items } = instance;
  const isStarting = isInTry(instance) && !tries.isOpen;
  // A mapped task's outputs can add up to more than one reply carries. Its items still show theirs.
  const output = withOutput && outputBytes(instance) <= limits.inputBytes ? dag.values.readOutput(instance) : undefined;
  return {
    ...instance.ref,
    state: instance.state,
    tryNumber: isStarting ? tries.number : tries.count,
    rescheduleCount: tries.reschedules,
    pokeCount: tries.pokes,
    redeliveryCount: tries.redeliveries,
    retryReason: tries.retryReason ?? null,
    note: ended?.note ?? null,
    error: tries.error ?? null,
    output: JSON.parse(output ?? "null"),
    waitingOn: waitingOn(dag, instance),
    startedAt: isoOrNull(isStarting ? instance.lease?.claimedAt : tries.startedAt),
    endedAt: isStarting ? null : isoOrNull(tries.endedAt),
    ranOn: tries.ranOn ?? null,
    itemCounts: items ? countsOf(items.all) : null,
    itemPreview: previewItem(dag, instance),
    hasSteps: instance.steps !== undefined,
    sentBy: (ended ? ended.sentBy : keptFrom(instance)) ?? null,
  };
}

export function getInstance(
  dag: Dag,
  input: InputOf<DagCommands["getInstance"]>,
): OutputOf<DagCommands["getInstance"]> {
  const run = requireRun(dag, input.runId);
  const instance = requireInstance(run, input.taskId, input.mapIndex);
  const latestTry = isInTry(instance) ? describeTry(instance, instance.state) : null;
  return { instance: describeInstance(dag, instance, true), runSeq: run.header.seq, latestTry };
}

/** A cursor is the task and item to go on from, which stays right while tasks are being mapped. */
function parseCursor(cursor = "0.0"): [task: number, item: number] {
  const match = /^(\d+)\.(\d+)$/.exec(cursor);
  if (!match) throw new Refusal("invalid", "The cursor is not one that this list gave. Pass its nextCursor unchanged.");
  return [Number(match[1]), Number(match[2])];
}

/** A task's items from an index on, or the task itself. Pages are read as they are reached. */
function* entriesOf(task: Instance, from: number, { fold, state }: InstanceQuery): Generator<Instance> {
  const { items, run } = task;
  if (fold || !items?.length) {
    if (from === 0) yield task;
  } else if (state === undefined || items.all.states[state]) {
    for (let mapIndex = from; mapIndex < items.length; mapIndex++) yield run.item(task, mapIndex);
  }
}

export function listInstances(dag: Dag, query: InstanceQuery): Page<InstanceView> {
  const run = requireRun(dag, query.runId);
  const only = query.taskId === undefined ? undefined : requireTask(run, query.taskId).position;
  const [firstTask, firstItem] = parseCursor(query.cursor);
  const items: InstanceView[] = [];
  let bytes = 0;
  for (let position = only ?? firstTask; position <= (only ?? run.graph.tasks.length - 1); position++) {
    const task = run.taskOrStandIn(position);
    for (const instance of entriesOf(task, position === firstTask ? firstItem : 0, query)) {
      if (query.state !== undefined && instance.state !== query.state) continue;
      if (items.length === query.limit || bytes > PAGE_BYTES)
        return { items, nextCursor: `${position}.${Math.max(0, instance.mapIndex)}` };
      items.push(describeInstance(dag, instance, !query.withoutOutputs));
      if (!query.withoutOutputs) bytes += outputBytes(instance);
    }
    dag.runs.dropCopies(task);
  }
  return { items, nextCursor: null };
}
