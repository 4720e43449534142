// Cancel, clear and replay. Each checks all it needs to before it changes anything.
import type { ClearInput, DagCommands, InputOf, OutputOf, RunChange } from "../../../contract/commands.ts";
import { isRunFinished, type TaskState } from "../../../contract/states.ts";
import type { InstanceRef } from "../../../contract/views/instance.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { clip, plural } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import { channels } from "../model/channels.ts";
import { compareGraphs } from "../model/graph.ts";
import type { Instance, Run } from "../model/run.ts";
import { channelOf } from "../model/status.ts";
import { countIn } from "../model/tally.ts";
import { requireInstance, requireRun } from "../read/require.ts";
import { stopRun } from "../runs/ending.ts";
import { planClear, planRerun, refsIn, type ClearPlan } from "./clear-plan.ts";
import { carryOutClear } from "./clear.ts";
import { addToReach, descendants, pickItems, type Reach } from "./followers.ts";

const REPLAY_RUNS = 200;

export type Change = Omit<RunChange, "run">;

export function cancel(dag: Dag, { runId, actor, note }: InputOf<DagCommands["cancel"]>): InstanceRef[] {
  const run = requireRun(dag, runId);
  const { state } = run.header;
  if (state === "cancelled" || run.header.stopping) return [];
  if (isRunFinished(state)) throw new Refusal("conflict", `Run "${runId}" has already ended as ${state}.`);
  dag.audit(actor, "run.cancel", clip(note ?? "Cancelled"), runId);
  return stopRun(dag, run, "cancelled", clip(note ?? `Cancelled by ${actor}.`));
}

const unsuccessful: readonly TaskState[] = ["failed", "upstream_failed", "cancelled"];
const didNotSucceed = ({ state }: Instance): boolean => unsuccessful.includes(state);

function choose(dag: Dag, run: Run, { taskIds, mapIndex = -1, onlyFailed, downstream }: ClearInput): Reach {
  const named = taskIds?.map((taskId) => requireInstance(run, taskId, mapIndex)) ?? run.tasks;
  const following = onlyFailed && downstream ? descendants(run, new Set(named.map(({ parent }) => parent))) : [];
  const chosen: Reach = new Map();
  for (const instance of new Set([...named, ...following])) {
    // The failures of a marked task's items have been settled by hand.
    const isSettled = instance.ended?.marked && !didNotSucceed(instance);
    if (onlyFailed && !isSettled && instance.items && countIn(instance.items.all, unsuccessful) > 0) {
      chosen.set(instance, new Set(pickItems(dag, instance, didNotSucceed)));
    } else if (!onlyFailed || didNotSucceed(instance)) addToReach(chosen, instance);
  }
  return chosen;
}

export function clear(dag: Dag, input: ClearInput): Change {
  const { runId, downstream, fresh = false } = input;
  const run = requireRun(dag, runId);
  if (input.taskIds === undefined && (input.mapIndex ?? -1) >= 0) {
    throw new Refusal("invalid", "mapIndex names an item, so say of which mapped tasks with taskIds.");
  }
  const plan =
    input.taskIds || input.onlyFailed
      ? planClear(dag, run, { chosen: choose(dag, run, input), downstream, fresh })
      : planRerun(dag, run, fresh);
  const change = { changed: refsIn(plan.resets), ...compareGraphs(run.graph.tasks, plan.tasks) };
  if (input.dryRun || (plan.resets.size === 0 && !plan.tasks)) return change;
  const names = change.changed
    .map(({ taskId, mapIndex }) => (mapIndex < 0 ? taskId : `${taskId}[${mapIndex}]`))
    .join(", ");
  dag.audit(input.actor, "run.clear", clip(`Cleared${fresh ? ", with new keys," : ""} ${names}`), runId);
  carryOutClear(dag, run, plan);
  return change;
}

/** A run that cannot take today's wiring for some of its tasks must not stop the replay of the others. */
function planReplay(dag: Dag, run: Run, chosen: Reach): ClearPlan {
  try {
    return planClear(dag, run, { chosen, downstream: true });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return planClear(dag, run, { chosen, downstream: true, keepsGraph: true });
  }
}

/** Returns how many instances the circuit had skipped. */
function replayRun(dag: Dag, run: Run, channel: string, dryRun: boolean): number {
  const skipped: Reach = new Map();
  for (const number of dag.runs.channels.pagesOf(dag.runs.wake(run), channel)) {
    const page = run.page(number);
    for (const instance of page?.instances ?? [])
      if (channelOf(instance.status) === channel) addToReach(skipped, instance);
    if (page?.parent) dag.runs.dropCopies(page.parent);
  }
  const count = refsIn(skipped).length;
  if (!dryRun) carryOutClear(dag, run, planReplay(dag, run, skipped));
  return count;
}

/** Clearing an instance takes it off the circuit's list, so each runs again once, however often this is called. */
export function replay(
  dag: Dag,
  { name, cursor, actor, dryRun = false }: InputOf<DagCommands["replay"]>,
): OutputOf<DagCommands["replay"]> {
  const { runs } = dag;
  const channel = channels.skippedBy(name);
  const runIds: string[] = [];
  let instances = 0;
  let afterSeq = cursor === undefined ? undefined : Number(cursor);
  let next = runs.channels.first(channel, afterSeq);
  for (let seen = 0; next && seen < REPLAY_RUNS && (seen === 0 || dag.commit.mayTakeMore()); seen++) {
    const run = runs.get(next.runId);
    // Someone meant this run to stop. Only a clear of the run itself undoes that.
    if (run.header.state !== "cancelled") {
      instances += replayRun(dag, run, channel, dryRun);
      runIds.push(next.runId);
    }
    next = runs.channels.first(channel, (afterSeq = run.header.seq));
  }
  if (instances > 0 && !dryRun)
    dag.audit(actor, "circuit.replay", `${plural(instances, "instance")} that ${name} had skipped`);
  return { runIds, instances, nextCursor: next ? String(afterSeq) : null };
}
