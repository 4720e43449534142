// Pausing a DAG, by hand or after failed runs.
import { raise } from "./alerts.ts";
import type { RunHeader } from "./run.ts";
import type { DagState } from "./state.ts";

export function pause(state: DagState, actor: string, reason: string): void {
  state.meta.paused = { reason };
  state.audit(actor, "dag.pause", reason);
  state.statusChanged();
}

/** A backfill or a trial by hand says little about the schedule's health. */
const counts = ({ spec }: DagState, { trigger, backfillId }: RunHeader): boolean =>
  !(spec?.timetable ?? spec?.assets) || ((trigger === "schedule" || trigger === "asset") && backfillId === undefined);

/** Each run counts once, however often it is cleared. */
export function countFailedRuns(state: DagState, header: RunHeader): void {
  const { meta } = state;
  const limit = state.spec?.maxConsecutiveFailedRuns;
  if (limit === undefined || header.state === "cancelled") return;
  const failedRuns = meta.failedRuns ?? 0;
  const before = meta.failedRunsInARow;
  if (header.failureNumber === undefined && counts(state, header)) {
    header.failureNumber = header.state === "failed" ? (meta.failedRuns = failedRuns + 1) : 0;
    meta.failedRunsInARow = header.state === "failed" ? before + 1 : 0;
  } else if (header.failureNumber && header.state !== "failed") {
    // It was repaired, so only the failures after it are in a row.
    meta.failedRunsInARow = Math.min(before, failedRuns - header.failureNumber);
  }
  state.metaChanged ||= meta.failedRunsInARow !== before;
  if (meta.failedRunsInARow <= before) return;
  if (meta.failedRunsInARow < limit || meta.paused) return;
  const reason = `${meta.failedRunsInARow} runs failed in a row (maxConsecutiveFailedRuns=${limit})`;
  pause(state, "bide", reason);
  raise(state, "dag_paused", `DAG "${state.dagId}" was paused: ${reason}.`);
}
