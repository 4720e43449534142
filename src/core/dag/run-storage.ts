// Reading and writing one run's rows.
import { Refusal } from "../../engine/kernel/refusal.ts";
import { readJson } from "../../engine/kernel/store.ts";
import { graphById } from "./graph.ts";
import { Instance } from "./instance.ts";
import { keys } from "./keys.ts";
import { firstPageOfItems, PAGE_SIZE, Run, type RunHeader } from "./run.ts";
import type { DagState } from "./state.ts";
import { upgradeRun } from "./upgrade.ts";

interface RunRow {
  header: RunHeader;
  page: Partial<Instance>[];
}

export const readHeader = (state: DagState, runId: string): RunHeader | undefined =>
  state.runs.get(runId)?.header ?? readJson<RunRow>(state.store, keys.run(runId))?.header;

/** The run in memory, or else a copy that is only to be read until it is passed to `wakeRun`. */
export function readRun(state: DagState, runId: string): Run | undefined {
  const resident = state.runs.get(runId);
  if (resident) return resident;
  const row = readJson<RunRow>(state.store, keys.run(runId));
  if (!row) return undefined;

  const run = new Run(row.header, graphById(state, row.header.graphId));
  const readGroup = (firstPage: number, count: number): Partial<Instance>[] =>
    Array.from({ length: Math.ceil(count / PAGE_SIZE) }, (_, offset) => firstPage + offset).flatMap((page) =>
      page === 0 ? row.page : (readJson<Partial<Instance>[]>(state.store, keys.page(row.header.seq, page)) ?? []),
    );
  run.tasks = readGroup(0, row.page.length === 0 ? 0 : run.graph.tasks.length).map((data, task) =>
    Object.assign(new Instance(run, task, -1), data),
  );
  for (const { task, storedItems } of run.tasks) {
    if (!storedItems) continue;
    const stored = readGroup(firstPageOfItems(task), storedItems);
    run.items.set(
      task,
      stored.map((data, index) => Object.assign(new Instance(run, task, index), data)),
    );
  }
  upgradeRun(run);
  return run;
}

export const noSuchRun = (state: DagState, runId: string): Refusal =>
  new Refusal("not_found", `DAG "${state.dagId}" has no run "${runId}".`);

export function requireRun(state: DagState, runId: string): Run {
  const run = readRun(state, runId);
  if (!run) throw noSuchRun(state, runId);
  return run;
}

export function requireTask(run: Run, taskId: string): number {
  const task = run.graph.indexOf.get(taskId);
  if (task === undefined) throw new Refusal("not_found", `Run "${run.header.runId}" has no task "${taskId}".`);
  return task;
}

/** A run that has not started has no instances yet, so a pending one stands in. */
export function requireInstance(run: Run, taskId: string, mapIndex: number): Instance {
  const task = requireTask(run, taskId);
  const instance = run.find(taskId, mapIndex) ?? (mapIndex < 0 ? new Instance(run, task, -1) : undefined);
  if (instance) return instance;
  const items = run.tasks[task]?.items ?? 0;
  throw new Refusal("not_found", `Task "${taskId}" has no item ${mapIndex} in this run. It has ${items}.`);
}

export function saveRun(state: DagState, run: Run): void {
  const { header } = run;
  for (const page of run.unsavedPages) {
    const instances = `[${run
      .page(page)
      .map((instance) => instance.json)
      .join(",")}]`;
    if (page === 0) state.store.put(keys.run(header.runId), `{"header":${JSON.stringify(header)},"page":${instances}}`);
    else state.store.put(keys.page(header.seq, page), instances);
  }
  run.unsavedPages.clear();
}
