// Making a run, and what `runAt`, `debounce` and `overlap` do as it arrives.
import type { StoredParams } from "../../../contract/spec.ts";
import { STORAGE_VERSION } from "../../kernel/storage/object-state.ts";
import { listsOf } from "../../kernel/turns.ts";
import { clip } from "../../kernel/values/text.ts";
import { messageOf } from "../../kernel/values/thrown.ts";
import { isHeld } from "../books/run-queue.ts";
import type { Dag } from "../dag.ts";
import type { RunHeader } from "../model/header.ts";
import type { Run } from "../model/run.ts";
import { isUnderCap, joinQueue, lacksTraits, queueRun } from "../runs/admission.ts";
import { stopRun } from "../runs/ending.ts";
import { prefixes } from "../storage/keys.ts";
import { unlistByDate } from "../waits/past.ts";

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
  | "labels"
  | "runAt"
  | "backfillId"
  | "assets"
  | "calledBy"
>;

/** All that is worked out by users' code, before anything changes. */
export interface Draft {
  origin: RunOrigin & Traits;
  sent: string;
  params: StoredParams;
}

/** Under `overlap`, few runs are unfinished. */
const MOST_UNFINISHED = 1_000;
/** Triggers that keep coming hold a key back for this many times its `debounce`. */
const LONGEST_DEBOUNCE = 10;

type Traits = Pick<RunHeader, "key" | "priority" | "labels" | "traitsFault">;

function traitsOf({ spec, mask }: Dag, origin: RunOrigin, params: StoredParams): Traits {
  try {
    return { traitsFault: undefined, ...spec?.traitsOf?.(params, origin) };
  } catch (error) {
    return { traitsFault: clip(mask(messageOf(error))) };
  }
}

export function draftRun(dag: Dag, origin: RunOrigin, sent: string): Draft {
  const params = dag.params.withDefaults({ json: sent });
  return { origin: dag.spec?.traitsOf ? { ...origin, ...traitsOf(dag, origin, params) } : origin, sent, params };
}

/** The unfinished runs that `overlap` sets against one with this key. A backfill's do not count, nor those that are held. */
export function rivalsOf({ spec, store, runs, queue, backfills }: Dag, key: string | undefined): string[] {
  const all = (): string[] => [
    ...runs.resident().map(({ header }) => header.runId),
    ...[prefixes.asleep, ...listsOf(prefixes.queued)].flatMap((prefix) =>
      store.list({ prefix, limit: MOST_UNFINISHED }).map(([, runId]) => runId),
    ),
  ];
  const ofKey = (own = ""): string[] => [
    ...queue.runningWith(own, MOST_UNFINISHED),
    ...queue.waitingWith(own, MOST_UNFINISHED),
  ];
  return [...new Set(spec?.hasKey ? ofKey(key) : all())].filter((runId) => {
    const header = runs.header(runId);
    // One that is in no line is arriving itself.
    const isInLine =
      header?.state === "running" || (header?.state === "queued" && (header.queueEntry ?? header.keyEntry));
    return isInLine && !isHeld(header) && !backfills.ownerOf(header);
  });
}

function enter(dag: Dag, run: Run, isPunctual: boolean): void {
  const { runId, key } = run.header;
  for (const older of !run.isBackfill && dag.spec?.overlap === "cancel" ? rivalsOf(dag, key) : [])
    stopRun(dag, dag.runs.get(older), "cancelled", `Replaced by the run "${runId}" (overlap: "cancel").`);
  queueRun(dag, run, isPunctual);
}

function replaceDebounced(dag: Dag, older: Run, by: string): void {
  stopRun(dag, older, "cancelled", `Replaced by the run "${by}" (debounce).`);
  // The later run stands for it, so nothing is to depend on it.
  unlistByDate(dag, older.header);
  Object.assign(older.header, { dated: undefined, isDebounced: true });
}

function release(dag: Dag, run: Run): void {
  const header = dag.runs.editHeader(run);
  const { isDebounced } = header;
  dag.queue.remove(header);
  // Without its key, it would replace or cancel the runs of others.
  if (lacksTraits(dag, header) && !mendTraits(dag, run)) return;
  if (isDebounced) enter(dag, run, false);
  else arrive(dag, run);
}

function arrive(dag: Dag, run: Run, isPunctual = false): void {
  const { queue, now } = dag;
  const quietMs = dag.spec?.debounceMs;
  if (run.isBackfill) return enter(dag, run, isPunctual);
  const header = dag.runs.editHeader(run);
  const { runId: older, since = now } = queue.debounced(header.key ?? "") ?? {};
  if (quietMs === undefined) {
    // A deploy has taken the debounce away, and what it still holds came first.
    if (older !== undefined) release(dag, dag.runs.get(older));
    return enter(dag, run, isPunctual);
  }
  if (older !== undefined) replaceDebounced(dag, dag.runs.get(older), header.runId);
  queue.debounce(header, since, Math.min(now + quietMs, since + LONGEST_DEBOUNCE * quietMs));
}

const failFor = (dag: Dag, run: Run, fault: string): void =>
  void stopRun(dag, run, "failed", clip(`${fault} Mend that, and clear this run.`));

/** A run that nobody has asked for is made even if its traits cannot be worked out, and fails, so that nothing is lost. */
export function createRun(dag: Dag, { origin, sent, params }: Draft, isPunctual = false): Run {
  const { spec, now } = dag;
  const graph = dag.graphs.current();
  const header: RunHeader = {
    format: STORAGE_VERSION,
    seq: dag.nextId(),
    state: "queued",
    graphId: graph.id,
    createdAt: now,
    ...origin,
  };
  const startsAt = Math.max(now, origin.runAt ?? now);
  if (origin.backfillId === undefined && spec?.deadlineMs !== undefined) header.deadlineAt = startsAt + spec.deadlineMs;
  dag.params.store(header, sent, params);
  const run = dag.runs.create(header, graph);
  if (header.traitsFault !== undefined) failFor(dag, run, header.traitsFault);
  else if (startsAt > now) dag.queue.hold(header, startsAt);
  else arrive(dag, run, isPunctual);
  return run;
}

/** Lets in one run whose time has come. Returns whether it did. */
export function releaseDueRun(dag: Dag): boolean {
  const runId = dag.queue.firstDue();
  if (runId === undefined || !dag.commit.mayTakeMore()) return false;
  release(dag, dag.runs.get(runId));
  return true;
}

/** For a run that is in no line. Returns false if that has failed it. */
function mendTraits(dag: Dag, run: Run): boolean {
  const header = dag.runs.editHeader(run);
  const params = { json: dag.params.read(header) ?? "{}", pinned: header.pinnedParams };
  const traits = traitsOf(dag, { ...header, labels: undefined }, params);
  Object.assign(header, traits, { labels: header.labels ?? traits.labels });
  if (header.traitsFault !== undefined) failFor(dag, run, header.traitsFault);
  return header.traitsFault === undefined;
}

/** Gives the run that would start next the key that it lacks, and puts it in that line. Returns whether it did. */
export function completeTraits(dag: Dag): boolean {
  const next = dag.spec?.traitsOf && isUnderCap(dag) ? dag.queue.first() : undefined;
  const known = next && dag.runs.header(next.runId);
  if (!known || !lacksTraits(dag, known)) return false;
  const run = dag.runs.get(known.runId);
  dag.queue.remove(dag.runs.editHeader(run));
  if (mendTraits(dag, run)) joinQueue(dag, run, run.header.seq);
  return true;
}
