// Making a run, and what `overlap` does to those before it.
import { isRunFinished } from "../../../contract/states.ts";
import { STORAGE_VERSION } from "../../kernel/storage/object-state.ts";
import type { Dag } from "../dag.ts";
import type { RunHeader } from "../model/header.ts";
import type { Run } from "../model/run.ts";
import { queueRun } from "../runs/admission.ts";
import { stopRun } from "../runs/ending.ts";
import { prefixes } from "../storage/keys.ts";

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
  | "calledBy"
>;

/** Under `overlap`, few runs are unfinished. */
const MOST_UNFINISHED = 1_000;

export function unfinishedLiveRuns({ store, runs, backfills }: Dag): string[] {
  const stored = [prefixes.asleep, prefixes.queued].flatMap((prefix) => store.list({ prefix, limit: MOST_UNFINISHED }));
  const runIds = new Set([...runs.resident().map(({ header }) => header.runId), ...stored.map(([, runId]) => runId)]);
  return [...runIds].filter((runId) => {
    const header = runs.header(runId);
    return header && !isRunFinished(header.state) && !backfills.ownerOf(header);
  });
}

export function createRun(dag: Dag, origin: RunOrigin, params: string, isPunctual = false): Run {
  const { spec, now } = dag;
  const isLive = origin.backfillId === undefined;
  for (const older of isLive && spec?.overlap === "cancel" ? unfinishedLiveRuns(dag) : []) {
    stopRun(dag, dag.runs.get(older), "cancelled", `Replaced by the run "${origin.runId}" (overlap: "cancel").`);
  }
  const graph = dag.graphs.current();
  const header: RunHeader = {
    format: STORAGE_VERSION,
    seq: dag.nextId(),
    state: "queued",
    graphId: graph.id,
    createdAt: now,
    ...origin,
  };
  if (isLive && spec?.deadlineMs !== undefined) header.deadlineAt = now + spec.deadlineMs;
  dag.params.store(header, params);
  const run = dag.runs.create(header, graph);
  queueRun(dag, run, isPunctual);
  return run;
}
