// Pausing a DAG, by hand or after failed runs.
import type { RunState } from "../states.ts";
import { raise } from "./alerts.ts";
import type { DagState } from "./state.ts";

export function pause(state: DagState, actor: string, reason: string): void {
  state.meta.paused = { reason };
  state.audit(actor, "dag.pause", reason);
  state.statusChanged();
}

export function countFailedRuns(state: DagState, end: RunState): void {
  const { meta } = state;
  const limit = state.spec?.maxConsecutiveFailedRuns;
  if (limit === undefined || end === "cancelled" || (end !== "failed" && meta.failedRunsInARow === 0)) return;
  meta.failedRunsInARow = end === "failed" ? meta.failedRunsInARow + 1 : 0;
  state.metaChanged = true;
  if (meta.failedRunsInARow < limit || meta.paused) return;
  const reason = `${meta.failedRunsInARow} runs failed in a row (maxConsecutiveFailedRuns=${limit})`;
  pause(state, "bide", reason);
  raise(state, "dag_paused", `DAG "${state.dagId}" was paused: ${reason}.`);
}
