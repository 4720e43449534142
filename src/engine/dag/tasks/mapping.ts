// Making a mapped task's items, and taking its outcome from theirs.
import { limits } from "../../../contract/limits.ts";
import { endStates } from "../../../contract/states.ts";
import type { Dag } from "../dag.ts";
import { behindLive, channels } from "../model/channels.ts";
import { PAGES_PER_TASK, type Instance, type Items } from "../model/run.ts";
import { MAPPING } from "../model/status.ts";
import { countIn } from "../model/tally.ts";
import { describeHole, findHole, gathersItems, outputBytes } from "../storage/outputs.ts";
import { settledBytes, settledFault, takesSettled } from "../storage/settled.ts";
import { block, finish, giveUp, type End } from "./endings.ts";
import { beginWait, firstOn, move } from "./move.ts";
import { findInputs } from "./wiring.ts";

/** A map can add thousands of instances, so it is held back like a new run. */
function hasRoomToMap({ lanes, sizes, commit }: Dag, isBackfill: boolean): boolean {
  return !lanes.hasRunsAside && lanes.queuedCount < (isBackfill ? sizes.busy : sizes.queued) && commit.mayTakeMore();
}

export function mapOrWait(dag: Dag, parent: Instance): void {
  if (hasRoomToMap(dag, parent.isBackfill)) expand(dag, parent);
  else beginWait(dag, parent, "room", undefined);
}

/** Returns whether it mapped a task that was waiting. */
export function mapNextWaiting(dag: Dag): boolean {
  const isBackfill = !dag.runs.channels.first(channels.room);
  const channel = isBackfill ? behindLive(channels.room) : channels.room;
  const next = dag.runs.channels.first(channel) && hasRoomToMap(dag, isBackfill) && firstOn(dag, channel);
  if (next) expand(dag, next);
  return Boolean(next);
}

/** The number of items, or why there can be none. */
function measureList(dag: Dag, { run, shape }: Instance, source: Instance): number | string {
  const isSettled = takesSettled(shape, source);
  const bytes = isSettled ? settledBytes(source) : outputBytes(source);
  if (bytes > limits.inputBytes) return `which is ${bytes} bytes. The limit is ${limits.inputBytes}.`;
  const length = isSettled ? (source.items?.length ?? 0) : dag.values.listLength(source);
  if (length === undefined) return "which is not an array.";
  if (length > limits.mappedItems) return `which has ${length} items. The limit is ${limits.mappedItems}.`;
  const instances = run.tasks.reduce((total, { items }) => total + 1 + (items?.length ?? 0), length);
  if (instances <= limits.instancesPerRun) return length;
  return `whose ${length} items would give this run ${instances} task instances. The limit is ${limits.instancesPerRun}.`;
}

/** A task that has moved in the graph keeps its pages, so the place of another may be taken. */
function freeFirstPage({ run, firstPage }: Instance): number {
  const taken = run.tasks.flatMap((task) => (task.storedItems > 0 ? task.firstPage : []));
  return taken.includes(firstPage) ? Math.max(...taken) + PAGES_PER_TASK : firstPage;
}

function expand(dag: Dag, parent: Instance): void {
  const inputs = findInputs(dag, parent);
  if (!Array.isArray(inputs)) return giveUp(dag, parent, inputs);
  const source = parent.source as Instance;
  // A hole among a map's items fails only the item that would get it.
  if (!gathersItems(source) && findHole(source)) return block(dag, parent, describeHole(source));
  const fault = takesSettled(parent.shape, source) ? settledFault(dag.values, source) : undefined;
  if (fault) return block(dag, parent, fault);
  const length = measureList(dag, parent, source);
  if (typeof length === "string") {
    const message = `Task "${parent.shape.id}" maps over the output of "${source.shape.id}", ${length}`;
    return block(dag, parent, { name: "MappingError", message });
  }

  dag.runs.edit(parent).times = undefined;
  parent.tries.startedAt = dag.now;
  if (parent.storedItems === 0) parent.firstPage = freeFirstPage(parent);
  dag.runs.setItems(parent, {
    length,
    mappedFrom: source.clears,
    partLength: dag.values.storeListParts(parent, source),
  });
  move(dag, parent, "map", MAPPING);
  dag.commit.toEvaluate.add(parent);
}

function outcomeOf({ all, length, outageNote }: Items): End {
  const { failed = 0, upstream_failed: upstreamFailed = 0, cancelled = 0 } = all.states;
  const outage = all.outages > 0 && all.outages >= failed ? true : undefined;
  if (failed > 0) return { state: "failed", note: `${failed} of ${length} items failed`, outage };
  if (upstreamFailed > 0) return { state: "upstream_failed", outage };
  if (cancelled > 0) return { state: "cancelled" };
  if (outage) return { state: "skipped", note: outageNote, outage };
  return all.ruledOut > 0 ? { state: "skipped" } : { state: "success", degraded: all.degraded > 0 || undefined };
}

/** Ends a mapped task if all its items have ended. */
export function gather(dag: Dag, parent: Instance): void {
  const { items } = parent;
  if (items && countIn(items.all, endStates) === items.length) finish(dag, parent, "gather", outcomeOf(items));
}
