// A backfill's record, and the runs that it has under way.
import type { BackfillView, Reprocess } from "../../contract/views/dag.ts";
import type { Run, RunHeader } from "./run.ts";
import type { DagState } from "./state.ts";

export interface Backfill {
  id: string;
  state: BackfillView["state"];
  from: number;
  to: number;
  /** The next tick to deal with. */
  next?: number;
  /** The time up to which all is dealt with. */
  doneTo?: number;
  maxActiveRuns: number;
  fresh?: boolean;
  reprocess: Reprocess;
  createdAt: number;
  createdBy: string;
  endedAt?: number;
  total: number;
  skipped: number;
  succeeded: number;
  failed: number;
  activeRunIds: string[];
}

const owner = (state: DagState, { backfillId, runId }: RunHeader): Backfill | undefined =>
  state.meta.backfills.find(({ id, activeRunIds }) => id === backfillId && activeRunIds.includes(runId));

export const isInBackfill = (state: DagState, header: RunHeader): boolean => owner(state, header) !== undefined;

export function countBackfillRun(state: DagState, { header }: Run): void {
  const backfill = owner(state, header);
  if (!backfill) return;
  backfill.activeRunIds.splice(backfill.activeRunIds.indexOf(header.runId), 1);
  backfill[header.state === "success" ? "succeeded" : "failed"]++;
  state.metaChanged = true;
}
