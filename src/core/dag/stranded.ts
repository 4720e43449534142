// A deploy can take away the circuit, the pool or the `dependsOnPast` that a task waits for. Nothing would end that wait.
import { circuitObjectName, poolObjectName } from "../../engine/kernel/names.ts";
import type { TaskSpec } from "../../contract/spec.ts";
import { enqueue } from "./activation.ts";
import { channels } from "./keys.ts";
import { lookAgain, waitsForPast } from "./past.ts";
import { hasRoom, wakeRunById } from "./residency.ts";
import { readRun } from "./run-storage.ts";
import type { DagState } from "./state.ts";
import { runsOn } from "./transition.ts";

const RUNS_PER_COMMIT = 2_000;

function isGuardedBy(dagId: string, { id, circuit, pool }: TaskSpec, name: string): boolean {
  if (pool !== undefined && name === poolObjectName(pool)) return true;
  if (!circuit) return false;
  return circuit.split
    ? name.startsWith(circuitObjectName(dagId, id, circuit, ""))
    : name === circuitObjectName(dagId, id, circuit);
}

/** Lets go of what waits on the TaskObject `name`, if no task of the DAG uses that any more. */
export function freeStranded(state: DagState, name: string): void {
  if (state.spec?.tasks.some((task) => isGuardedBy(state.dagId, task, name))) return;
  const channel = channels.guard(name);
  for (const runId of runsOn(state, channel, RUNS_PER_COMMIT)) {
    if (!hasRoom(state)) return;
    for (const instance of Array.from(wakeRunById(state, runId).channels.get(channel) ?? [])) enqueue(state, instance);
  }
}

export function freeFromDroppedPast(state: DagState): void {
  if (!state.mayHaveDroppedPast) return;
  state.mayHaveDroppedPast = false;
  for (const runId of runsOn(state, channels.past, RUNS_PER_COMMIT)) {
    const run = readRun(state, runId);
    if (run?.tasks.some((task) => waitsForPast(task) && !task.spec?.dependsOnPast)) lookAgain(state, run);
  }
}
