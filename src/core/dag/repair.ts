// What an operator can do to a run. Each checks all it needs to before it changes anything.
import type { ClearInput, DagCommands, InputOf, OutputOf } from "../commands.ts";
import { Refusal } from "../refusal.ts";
import { isRunFinished, isTaskFinished } from "../states.ts";
import { clip, plural } from "../text.ts";
import { clearInstances, followersOf, planClear, reopenParent, resetTask, resume } from "./clear.ts";
import { cancelInstance, close, interrupt } from "./endings.ts";
import type { Instance } from "./instance.ts";
import { channels, keys } from "./keys.ts";
import { removeRun } from "./prune.ts";
import { wakeRun, wakeRunById } from "./residency.ts";
import { stopRun } from "./run-ending.ts";
import { readHeader, requireInstance, requireRun } from "./run-storage.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { closeTry } from "./tries.ts";
import { deleteOutput } from "./values.ts";

/** What one step of a replay may take into memory. */
const REPLAY_RUNS = 200;
const REPLAY_WEIGHT = 20_000;

const nameAll = (instances: Instance[]): string =>
  clip(instances.map(({ shape, mapIndex }) => (mapIndex < 0 ? shape.id : `${shape.id}[${mapIndex}]`)).join(", "));

export function cancel(state: DagState, { runId, actor, note }: InputOf<DagCommands["cancel"]>): Instance[] {
  const run = requireRun(state, runId);
  const { state: runState } = run.header;
  if (runState === "cancelled") return [];
  if (isRunFinished(runState)) throw new Refusal("conflict", `Run "${runId}" has already ended as ${runState}.`);
  state.audit(actor, "run.cancel", clip(note ?? "Cancelled"), runId);
  return stopRun(state, wakeRun(state, run), "cancelled", clip(note ?? `Cancelled by ${actor}.`));
}

const didNotSucceed = ({ state }: Instance): boolean =>
  state === "failed" || state === "upstream_failed" || state === "cancelled";

function choose(run: Run, { taskIds, mapIndex = -1, onlyFailed, downstream }: ClearInput): Instance[] {
  const named = taskIds ? [...new Set(taskIds)].map((taskId) => requireInstance(run, taskId, mapIndex)) : run.tasks;
  if (!onlyFailed) return named;
  const within = downstream ? new Set([...named, ...followersOf(run, named, true)]) : named;
  return [...within].flatMap((instance) => {
    const items = instance.mapIndex < 0 ? run.itemsOf(instance).filter(didNotSucceed) : [];
    return items.length > 0 ? items : [instance].filter(didNotSucceed);
  });
}

export function clear(state: DagState, input: ClearInput): Instance[] {
  const run = requireRun(state, input.runId);
  const plan = planClear(run, choose(run, input), input.downstream);
  if (input.dryRun || plan.length === 0) return plan;
  state.audit(input.actor, "run.clear", `Cleared ${nameAll(plan)}`, input.runId);
  clearInstances(state, wakeRun(state, run), plan);
  return plan;
}

export function mark(state: DagState, input: InputOf<DagCommands["mark"]>): Instance[] {
  const { runId, actor } = input;
  const run = requireRun(state, runId);
  const instance = requireInstance(run, input.taskId, input.mapIndex);
  if (run.tasks.length === 0)
    throw new Refusal("conflict", `Run "${runId}" has not started, so it has no task to mark yet.`);
  if (instance.state === input.state) return [];

  wakeRun(state, run);
  const followers = followersOf(run, [instance], false);
  const note = clip(`Marked ${input.state} by ${actor}${input.note === undefined ? "." : `: ${input.note}`}`);
  state.audit(actor, "task.mark", clip(`${nameAll([instance])}: ${note}`), runId);
  if (instance.mapIndex >= 0) reopenParent(state, instance);
  else for (const item of run.itemsOf(instance)) if (!isTaskFinished(item.state)) cancelInstance(state, item);
  interrupt(state, instance);
  closeTry(state, instance, isTaskFinished(instance.state) ? instance.state : "cancelled");
  deleteOutput(state, instance);
  // It counts as a clear, since a list that was mapped over has gone.
  const clears = (instance.clears ?? 0) + 1;
  close(state, instance, input.state, { note, clears, error: undefined, ruledOut: undefined, outage: undefined });
  for (const follower of followers) resetTask(state, follower);
  resume(state, run);
  return [instance, ...followers];
}

export function deleteRun(state: DagState, { runId, actor }: InputOf<DagCommands["deleteRun"]>): void {
  const run = requireRun(state, runId);
  if (!isRunFinished(run.header.state)) {
    throw new Refusal("conflict", `Run "${runId}" is ${run.header.state}. Cancel it before you delete it.`);
  }
  state.audit(actor, "run.delete", "Deleted", runId);
  removeRun(state, run);
}

/** Clearing an instance takes it off the circuit's list, so each runs again once, however often this is called. */
export function replay(
  state: DagState,
  { name, cursor, actor }: InputOf<DagCommands["replay"]>,
): OutputOf<DagCommands["replay"]> {
  const channel = channels.skippedBy(name);
  const prefix = keys.channel(channel);
  const entries = state.store.list({ prefix, startAfter: cursor && prefix + cursor, limit: REPLAY_RUNS + 1 });
  const runIds: string[] = [];
  let instances = 0;
  let weight = 0;
  let seen = 0;
  for (const [, runId] of entries) {
    if (seen === REPLAY_RUNS || weight > REPLAY_WEIGHT) break;
    seen++;
    // Someone meant this run to stop. Only a clear of the run itself undoes that.
    if (readHeader(state, runId)?.state === "cancelled") continue;
    const run = wakeRunById(state, runId);
    const skipped = [...(run.channels.get(channel) ?? [])];
    clearInstances(state, run, planClear(run, skipped, true));
    runIds.push(runId);
    instances += skipped.length;
    weight += run.weight;
  }
  if (instances > 0) state.audit(actor, "circuit.replay", `${plural(instances, "instance")} that ${name} had skipped`);
  const nextCursor = seen < entries.length ? entries[seen - 1]?.[0].slice(prefix.length) : undefined;
  return { runIds, instances, nextCursor: nextCursor ?? null };
}
