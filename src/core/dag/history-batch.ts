// What a DagObject sends to history: each changed run as it stands now, however many steps it took to get there.
import type { DagStatus, HistoryRecord, RunRecord, StoredInstance } from "../../contract/history.ts";
import { BATCH_LENGTH, type HistoryBatch } from "../../engine/kernel/outbox.ts";
import { taskStates } from "../../contract/states.ts";
import { NEVER } from "../../engine/kernel/store.ts";
import { iso } from "../../engine/kernel/values/text.ts";
import { summarizeRun } from "./describe-run.ts";
import type { Instance } from "./instance.ts";
import { prefixes } from "./keys.ts";
import { putAwayIdleRuns, resendWhole, wakeRun } from "./residency.ts";
import { readRun } from "./run-storage.ts";
import type { Run } from "./run.ts";
import { nextTickAt } from "./schedule.ts";
import { saveChangedRuns } from "./settle.ts";
import type { DagState } from "./state.ts";
import { waitingOn } from "./waiting-on.ts";

/** Rough sizes of what is sent, in characters. */
const RUN_LENGTH = 600;
const INSTANCE_LENGTH = 150;
/** What one batch takes back into memory, of the runs that left before history had them. */
const RECALLED_RUNS = 500;
const RECALLED_WEIGHT = 8_000;

const letters = new Map(taskStates.map((state, index) => [state, String.fromCharCode(97 + index)]));

export const describeStatus = (state: DagState): DagStatus => ({
  paused: state.meta.paused !== undefined,
  pausedReason: state.meta.paused?.reason ?? null,
  nextTickMs: nextTickAt(state) ?? null,
  scheduleSignature: state.meta.schedule?.signature ?? "",
  finishedRuns: { ...state.meta.finishedRuns },
  finishedTasks: { ...state.meta.finishedTasks },
  queueDelayMs: state.queueDelayMs,
  historyLagMs: Math.max(0, state.now - state.outbox.behindSince),
});

const storedInstance = (instance: Instance): StoredInstance => ({
  taskId: instance.shape.id,
  mapIndex: instance.mapIndex,
  state: instance.state,
  tryNumber: instance.tries ?? 0,
  rescheduleCount: instance.reschedules,
  startedAtMs: instance.startedAt,
  endedAtMs: instance.endedAt,
  retryReason: instance.retryReason,
  note: instance.note,
  error: instance.error,
  ranOn: instance.ranOn,
});

function longestWait(state: DagState, run: Run): RunRecord["longestWait"] {
  if (run.header.state !== "running") return null;
  let longest: Instance | undefined;
  for (const instance of run.instances()) {
    if ((instance.wait?.since ?? NEVER) < (longest?.wait?.since ?? NEVER)) longest = instance;
  }
  if (!longest?.wait) return null;
  return { taskId: longest.shape.id, since: iso(longest.wait.since), reason: waitingOn(state, longest)?.reason ?? "" };
}

function recallUnsentRuns(state: DagState): void {
  if (!state.mayHaveUnsent || state.outbox.failures > 0) return;
  const entries = state.store.list({ prefix: prefixes.unsent, limit: RECALLED_RUNS });
  const until = state.weight + RECALLED_WEIGHT;
  for (const [key, runId] of entries) {
    if (state.weight > until) return;
    state.store.delete(key);
    const run = readRun(state, runId);
    if (run) resendWhole(state, wakeRun(state, run));
  }
  state.mayHaveUnsent = entries.length === RECALLED_RUNS;
}

function takeChanges(state: DagState): HistoryBatch {
  const { dagId } = state;
  const version = state.nextId();
  const records: HistoryRecord[] = [];
  const taken = new Map<Run, number[]>();
  let length = 0;
  for (const run of state.runs.values()) {
    if (length > BATCH_LENGTH) break;
    if (!run.unsent) continue;
    const { header } = run;
    const of = { dagId, runSeq: header.seq, version };
    const pages: number[] = [];
    for (const page of run.unsentPages) {
      if (length > BATCH_LENGTH) break;
      const present = run.page(page).filter(({ mapIndex, parent }) => mapIndex < (parent.items ?? 0));
      for (const { error, note, retryReason } of present) {
        length += INSTANCE_LENGTH + (error?.message.length ?? 0) + (note?.length ?? 0) + (retryReason?.length ?? 0);
      }
      records.push({ kind: "instances", ...of, page, runId: header.runId, instances: present.map(storedInstance) });
      run.unsentPages.delete(page);
      pages.push(page);
    }
    records.push({
      kind: "run",
      ...of,
      summary: summarizeRun(state, header, run),
      graphId: header.graphId,
      taskStates: run.tasks.map((task) => letters.get(task.state)).join(""),
      longestWait: longestWait(state, run),
    });
    length += RUN_LENGTH + run.tasks.length;
    run.unsent = run.unsentPages.size > 0;
    run.sending = true;
    taken.set(run, pages);
  }
  // After a failure the status goes in any case: it is the trial of whether history is back.
  const hasStatus = state.statusUnsent || state.outbox.failures > 0;
  if (hasStatus) records.push({ kind: "dag", dagId, version, status: describeStatus(state) });
  state.statusUnsent = false;

  const settle = (written: boolean): void => {
    for (const [run, pages] of taken) {
      run.sending = false;
      if (written) continue;
      run.unsent = true;
      for (const page of pages) run.unsentPages.add(page);
    }
    if (hasStatus && !written) state.statusUnsent = true;
    if (hasStatus && !state.statusUnsent) {
      state.meta.statusUnsent = undefined;
      state.metaChanged = true;
    }
    saveChangedRuns(state);
    putAwayIdleRuns(state, false);
  };
  return { records, settle };
}

export function takeHistory(state: DagState): HistoryBatch {
  recallUnsentRuns(state);
  const isBehind = (): boolean =>
    state.statusUnsent || state.mayHaveUnsent || [...state.runs.values()].some((run) => run.unsent);
  return state.outbox.take(state, takeChanges(state), isBehind);
}
