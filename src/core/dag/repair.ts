// What an operator can do to a run. Each checks all it needs to before it changes anything.
import type { ClearInput, DagCommands, InputOf, OutputOf, RunChange } from "../../contract/commands.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { isRunFinished } from "../../contract/states.ts";
import { clip, plural } from "../../engine/kernel/values/text.ts";
import { compareGraphs } from "./adopt.ts";
import { remember } from "./alerts.ts";
import { type ClearPlan, planClear, planRerun } from "./clear-plan.ts";
import { carryOutClear } from "./clear.ts";
import { descendants } from "./followers.ts";
import type { Instance } from "./instance.ts";
import { channels, keys } from "./keys.ts";
import { digestSentParams } from "./params.ts";
import { removeRun } from "./prune.ts";
import { wakeRun, wakeRunById } from "./residency.ts";
import { stopRun } from "./run-ending.ts";
import { readHeader, requireInstance, requireRun } from "./run-storage.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";

/** What one step of a replay may take into memory. */
const REPLAY_RUNS = 200;
const REPLAY_WEIGHT = 20_000;

export type Change = Omit<RunChange, "run">;

export const changeOf = (instances: Instance[]): Change => ({
  changed: instances.map(({ shape, mapIndex }) => ({ taskId: shape.id, mapIndex })),
  joins: [],
  leaves: [],
});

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
  const within = downstream
    ? new Set([...named, ...descendants(run, new Set(named.map(({ parent }) => parent)))])
    : named;
  return [...within].flatMap((instance) => {
    // Its items' failures have been settled by hand.
    if (instance.marked && !didNotSucceed(instance)) return [];
    const items = instance.mapIndex < 0 ? run.itemsOf(instance).filter(didNotSucceed) : [];
    return items.length > 0 ? items : [instance].filter(didNotSucceed);
  });
}

export function clear(state: DagState, input: ClearInput): Change {
  const { runId, downstream, fresh = false } = input;
  const run = requireRun(state, runId);
  if (input.taskIds === undefined && (input.mapIndex ?? -1) >= 0) {
    throw new Refusal("invalid", "mapIndex names an item, so say of which mapped tasks with taskIds.");
  }
  const plan =
    input.taskIds || input.onlyFailed
      ? planClear(state, run, { chosen: choose(run, input), downstream, fresh })
      : planRerun(state, run, fresh);
  const change = { ...changeOf(plan.resets), ...compareGraphs(run.graph.tasks, plan.tasks) };
  if (input.dryRun || (plan.resets.length === 0 && !plan.tasks)) return change;
  const names = plan.resets.map(({ name }) => name).join(", ");
  state.audit(input.actor, "run.clear", clip(`Cleared${fresh ? ", with new keys," : ""} ${names}`), runId);
  carryOutClear(state, wakeRun(state, run), plan);
  return change;
}

export function deleteRun(state: DagState, { runId, actor }: InputOf<DagCommands["deleteRun"]>): void {
  const run = requireRun(state, runId);
  if (!isRunFinished(run.header.state)) {
    throw new Refusal("conflict", `Run "${runId}" is ${run.header.state}. Cancel it before you delete it.`);
  }
  state.audit(actor, "run.delete", "Deleted", runId);
  state.meta.hasDeletedRuns = state.metaChanged = true;
  const { logicalDate, keyRound } = run.header;
  remember(
    state,
    `deleted/${runId}`,
    JSON.stringify({ sent: digestSentParams(state, run.header), logicalDate, keyRound }),
  );
  removeRun(state, run);
}

/** A run that cannot take today's wiring for some of its tasks must not stop the replay of the others. */
function planReplay(state: DagState, run: Run, skipped: Instance[]): ClearPlan {
  try {
    return planClear(state, run, { chosen: skipped, downstream: true });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return planClear(state, run, { chosen: skipped, downstream: true, keepsGraph: true });
  }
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
    carryOutClear(state, run, planReplay(state, run, skipped));
    runIds.push(runId);
    instances += skipped.length;
    weight += run.weight;
  }
  if (instances > 0) state.audit(actor, "circuit.replay", `${plural(instances, "instance")} that ${name} had skipped`);
  const nextCursor = seen < entries.length ? entries[seen - 1]?.[0].slice(prefix.length) : undefined;
  return { runIds, instances, nextCursor: nextCursor ?? null };
}
