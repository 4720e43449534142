// Making a run, and what `overlap` does to those before it.
import { isRunFinished } from "../../contract/states.ts";
import { queueRun, SCAN_LIMIT } from "./admission.ts";
import { isInBackfill } from "./backfill-runs.ts";
import { currentGraph } from "./graph.ts";
import { prefixes } from "./keys.ts";
import { writeParams } from "./params.ts";
import { holdNew, wakeRunById } from "./residency.ts";
import { stopRun } from "./run-ending.ts";
import { readHeader } from "./run-storage.ts";
import { Run, type RunHeader } from "./run.ts";
import type { DagState } from "./state.ts";
import { RUN_FORMAT } from "./upgrade.ts";

export type RunOrigin = Pick<
  RunHeader,
  | "runId"
  | "trigger"
  | "triggeredBy"
  | "logicalDate"
  | "intervalStart"
  | "intervalEnd"
  | "keyRound"
  | "key"
  | "backfillId"
  | "assets"
>;

/** For `overlap`, under which few runs are unfinished. */
export function unfinishedLiveRuns(state: DagState): string[] {
  const stored = [prefixes.asleep, prefixes.queued].flatMap((prefix) =>
    state.store.list({ prefix, limit: SCAN_LIMIT }),
  );
  return [...new Set([...state.runs.keys(), ...stored.map(([, runId]) => runId)])].filter((runId) => {
    const header = readHeader(state, runId);
    return header && !isRunFinished(header.state) && !isInBackfill(state, header);
  });
}

export function createRun(state: DagState, origin: RunOrigin, params: string): Run {
  const { spec } = state;
  const isLive = origin.backfillId === undefined;
  if (isLive && spec?.overlap === "cancel") {
    for (const older of unfinishedLiveRuns(state)) {
      stopRun(
        state,
        wakeRunById(state, older),
        "cancelled",
        `Replaced by the run "${origin.runId}" (overlap: "cancel").`,
      );
    }
  }
  const graph = currentGraph(state);
  const header: RunHeader = {
    format: RUN_FORMAT,
    seq: state.nextId(),
    state: "queued",
    graphId: graph.id,
    createdAt: state.now,
    ...origin,
  };
  if (isLive && spec?.deadlineMs !== undefined) header.deadlineAt = state.now + spec.deadlineMs;
  const run = new Run(header, graph);
  writeParams(state, run, params);
  holdNew(state, run);
  queueRun(state, run);
  return run;
}
