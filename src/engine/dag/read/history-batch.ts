// What a DagObject sends to history: each changed run as it stands now, however many steps it took to get there.
import type { DagStatus, HistoryRecord, RunRecord, StoredInstance } from "../../../contract/history.ts";
import { stateLetters } from "../../../contract/states.ts";
import type { HistoryBatch } from "../../kernel/storage/outbox.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { clip, iso } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import type { Instance, InstancePage, Run } from "../model/run.ts";
import { putAwayIdle } from "../memory/eviction.ts";
import { waits } from "../waits/table.ts";
import { summarizeRun } from "./runs.ts";

/** Rough sizes of what is sent, in characters. */
const RUN_LENGTH = 600;
const INSTANCE_LENGTH = 150;

export function describeStatus({ standing, ticks, backstops, outbox, space }: Dag): DagStatus {
  return {
    paused: standing.isPaused,
    pausedReason: standing.pausedReason ?? null,
    nextTickMs: ticks.nextAt ?? null,
    scheduleSignature: ticks.position?.signature ?? "",
    guardsSignature: backstops.signature,
    ...standing.figures,
    historyLagMs: outbox.lagMs,
    storageBytes: space.usedBytes,
    storageLevel: space.level,
  };
}

const storedInstance = ({ shape, mapIndex, state, tries, ended }: Instance): StoredInstance => ({
  taskId: shape.id,
  mapIndex,
  state,
  tryNumber: tries.count,
  rescheduleCount: tries.reschedules || undefined,
  startedAtMs: tries.startedAt,
  endedAtMs: tries.endedAt,
  retryReason: tries.retryReason,
  note: ended?.note,
  error: tries.error,
  ranOn: tries.ranOn,
});

function longestWait(run: Run): RunRecord["longestWait"] {
  if (run.header.state !== "running") return null;
  let longest: { taskId: string; since: number; reason: string } | undefined;
  for (const page of run.pages.values()) {
    for (const instance of page.instances) {
      const { wait, items, shape } = instance;
      const since = wait?.since ?? items?.longestAway?.since ?? NEVER;
      // A sleep is planned, so its length is no cause for concern.
      if (wait?.kind === "sleep" || since >= (longest?.since ?? NEVER)) continue;
      longest = {
        taskId: shape.id,
        since,
        reason: clip(wait ? waits[wait.kind].explain(instance, wait) : (items?.longestAway?.reason ?? "")),
      };
    }
  }
  return longest ? { ...longest, since: iso(longest.since) } : null;
}

class Batch implements HistoryBatch {
  readonly records: HistoryRecord[] = [];
  readonly #dag: Dag;
  readonly #version: number;
  readonly #settlers: HistoryBatch["settle"][] = [];
  readonly #added = new Set<Run | InstancePage>();
  #length = 0;

  constructor(dag: Dag) {
    this.#dag = dag;
    this.#version = dag.nextId();
  }

  get isFull(): boolean {
    return this.#length > this.#dag.sizes.historyBatchLength;
  }

  onSettle(settle: HistoryBatch["settle"]): void {
    this.#settlers.push(settle);
  }

  readonly settle = (written: boolean): void => {
    for (const settle of this.#settlers) settle(written);
    putAwayIdle(this.#dag);
  };

  addPage(page: InstancePage): void {
    if (this.#added.has(page)) return;
    this.#added.add(page);
    const { seq: runSeq, runId } = page.run.header;
    const instances = page.instances.filter((instance) => instance.isPresent).map(storedInstance);
    for (const { error, note, retryReason } of instances) {
      this.#length += INSTANCE_LENGTH + (error?.message.length ?? 0) + (note?.length ?? 0) + (retryReason?.length ?? 0);
    }
    this.records.push({
      kind: "instances",
      dagId: this.#dag.id,
      runSeq,
      version: this.#version,
      page: page.number,
      runId,
      instances,
    });
  }

  addRun(run: Run): void {
    if (this.#added.has(run)) return;
    this.#added.add(run);
    const { header, tasks } = run;
    this.records.push({
      kind: "run",
      dagId: this.#dag.id,
      runSeq: header.seq,
      version: this.#version,
      summary: summarizeRun(this.#dag, header, run),
      graphId: header.graphId,
      taskStates: tasks.map(({ state }) => stateLetters[state]).join(""),
      longestWait: longestWait(run),
    });
    this.#length += RUN_LENGTH + tasks.length;
  }

  addStatus(): void {
    // A running run in memory will end or be put away, and either is noted in `meta`.
    this.onSettle(this.#dag.standing.send(() => this.#dag.runs.load.running > 0));
    this.records.push({ kind: "dag", dagId: this.#dag.id, version: this.#version, status: describeStatus(this.#dag) });
  }
}

/** What left memory before history had it is sent from storage, and stays out. */
function addListed({ runs }: Dag, batch: Batch): void {
  for (const listed of runs.unsent.listed()) {
    if (batch.isFull) return;
    batch.onSettle(runs.unsent.sendListed(listed));
    const run = runs.find(listed.runId);
    if (!run) continue;
    // Format 1 listed a run with all its pages, which waking it marks as unsent.
    if (run.header.format === undefined) runs.wake(run);
    for (const page of listed.page === 0 ? run.taskPages : [run.page(listed.page)]) if (page) batch.addPage(page);
    if (listed.page === 0) batch.addRun(run);
  }
}

export function takeHistory(dag: Dag): HistoryBatch {
  const { runs, standing, outbox } = dag;
  // No more often than history, and in a commit that writes anyway.
  dag.lessons.save("all");
  const batch = new Batch(dag);
  for (const [run, due] of runs.unsent.due) {
    if (batch.isFull) break;
    const pages: InstancePage[] = [];
    for (const page of due) {
      if (batch.isFull) break;
      batch.addPage(page);
      pages.push(page);
    }
    batch.addRun(run);
    batch.onSettle(runs.unsent.send(run, pages));
  }
  addListed(dag, batch);
  // After a failure the status goes in any case: it is the trial of whether history is back.
  if (standing.isUnsent || outbox.isFailing) batch.addStatus();
  return outbox.take(batch, () => standing.isUnsent || runs.unsent.isBehind);
}
