// `dependsOnPast`: a task waits for the same task in the run with the logical date before.
import { tickRunId } from "../../engine/kernel/names.ts";
import type { TaskSpec } from "../../contract/spec.ts";
import { isRunFinished } from "../../contract/states.ts";
import type { Instance } from "./instance.ts";
import { channels, keys, prefixes } from "./keys.ts";
import { wakeRun, wakeRunById } from "./residency.ts";
import { readHeader, readRun } from "./run-storage.ts";
import type { Run, RunHeader } from "./run.ts";
import type { DagState } from "./state.ts";
import { latestTickRun } from "./tick-runs.ts";
import { move, touchHeader } from "./transition.ts";

function neighbour(state: DagState, header: RunHeader, side: "before" | "after"): Run | undefined {
  const bound = side === "before" ? { end: keys.dated(header), reverse: true } : { startAfter: keys.dated(header) };
  const [entry] = state.store.list({ prefix: prefixes.dated, ...bound, limit: 1 });
  return entry && readRun(state, entry[1]);
}

export function listByDate(state: DagState, header: RunHeader): void {
  if (!state.dependsOnPast || header.dated) return;
  header.dated = true;
  state.store.put(keys.dated(header), header.runId);
}

const satisfies = (past: Instance | undefined): boolean =>
  past?.state === "success" || (past?.state === "skipped" && !past.outage);

/** The tick before may have run when the code had no `dependsOnPast` yet. */
function listTickBefore(state: DagState, { logicalDate }: RunHeader): void {
  const tick = latestTickRun(state, logicalDate - 1);
  if (tick === undefined || readHeader(state, tickRunId(tick))?.dated) return;
  const run = wakeRunById(state, tickRunId(tick));
  listByDate(state, run.header);
  touchHeader(state, run);
}

/** The id of the earlier run that holds this instance back, if one does. */
export function blockedByPast(state: DagState, instance: Instance): string | undefined {
  listTickBefore(state, instance.run.header);
  const previous = neighbour(state, instance.run.header, "before");
  if (!previous?.graph.indexOf.has(instance.shape.id)) return undefined;
  return satisfies(previous.find(instance.shape.id, -1)) ? undefined : previous.header.runId;
}

/** Whether pruning this run would let a task start that it holds back, now or in a run that is still to come. */
export function holdsBackSuccessor(state: DagState, run: Run): boolean {
  const isOwed = ({ id, dependsOnPast }: TaskSpec): boolean =>
    dependsOnPast === true && run.graph.indexOf.has(id) && !satisfies(run.find(id, -1));
  if (!run.header.dated || !state.spec?.tasks.some(isOwed)) return false;
  const next = neighbour(state, run.header, "after");
  return !next || !isRunFinished(next.header.state);
}

export const waitsForPast = (instance: Instance): boolean => instance.wait?.channel === channels.past;

/** Has the next run look again at what it waits for. */
export function recheckSuccessor(state: DagState, header: RunHeader): void {
  const next = neighbour(state, header, "after");
  if (next?.tasks.some(waitsForPast)) lookAgain(state, next);
}

export function lookAgain(state: DagState, run: Run): void {
  for (const instance of wakeRun(state, run).tasks.filter(waitsForPast)) {
    move(state, instance, "pending");
    state.toEvaluate.add(instance);
  }
}
