// Moving a run to another graph. Its instances stay what they are, and take new positions and so new pages.
import type { TaskShape } from "../../contract/spec.ts";
import { graphFor, removeOwnGraph } from "./graph.ts";
import { Instance } from "./instance.ts";
import { keys } from "./keys.ts";
import { recheckSuccessor } from "./past.ts";
import { addWeight, resendWhole } from "./residency.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { touchHeader } from "./transition.ts";

export interface GraphChange {
  joins: string[];
  leaves: string[];
}

export function compareGraphs(before: TaskShape[], after: TaskShape[] = before): GraphChange {
  const onlyIn = (tasks: TaskShape[], others: TaskShape[]): string[] => {
    const otherIds = new Set(others.map(({ id }) => id));
    return tasks.map(({ id }) => id).filter((id) => !otherIds.has(id));
  };
  return { joins: onlyIn(after, before), leaves: onlyIn(before, after) };
}

export function addEventKeys(state: DagState, { header, graph }: Run): void {
  for (const { id, kind } of graph.tasks) if (kind === "event") (header.eventKeys ??= {})[id] ??= state.randomId();
}

/** A later deploy may bring a task back. It must then not return to keys, or to URLs, that a clear had ended. */
function takeLeave({ header }: Run, leaving: Instance[]): void {
  if (leaving.length === 0) return;
  for (const { shape, keyRound } of leaving) {
    if (keyRound !== undefined) (header.leftKeyRounds ??= []).push([shape.id, keyRound]);
  }
  // Tasks leave only when the whole run is cleared, so no URL of it is live.
  for (const waitId of Object.keys(header.eventKeys ?? {})) {
    const rounds = (header.eventRounds ??= {});
    rounds[waitId] = (rounds[waitId] ?? 0) + 1;
  }
}

/** The tasks that leave, or change their kind, must have been reset. */
export function adoptGraph(state: DagState, run: Run, tasks: TaskShape[]): void {
  const { header, graph: oldGraph, tasks: oldTasks } = run;
  const [oldPages, oldItems, oldCount] = [run.pages(), new Map(run.items), run.instances().length];
  const staying = new Set(tasks.map(({ id }) => id));
  takeLeave(
    run,
    oldTasks.filter(({ shape }) => !staying.has(shape.id)),
  );
  run.graph = graphFor(state, tasks);
  header.graphId = run.graph.id;
  removeOwnGraph(state, oldGraph);
  run.items.clear();
  run.activated.clear();
  run.tasks = tasks.map(({ id }, position) => {
    const oldPosition = oldGraph.indexOf.get(id) ?? -1;
    const [task = new Instance(run, position, -1), items] = [oldTasks[oldPosition], oldItems.get(oldPosition)];
    if (oldPosition < 0) task.keyRound = header.leftKeyRounds?.findLast(([taskId]) => taskId === id)?.[1];
    if (items) run.items.set(position, items);
    for (const instance of [task, ...(items ?? [])]) instance.task = position;
    return task;
  });
  run.unfinished += run.tasks.length - oldTasks.length;
  addWeight(state, run, run.instances().length - oldCount);
  addEventKeys(state, run);

  const pages = run.pages();
  run.unsavedPages.clear();
  for (const page of pages) run.unsavedPages.add(page);
  for (const page of oldPages) {
    if (pages.has(page)) continue;
    state.store.delete(keys.page(header.seq, page));
    const of = { dagId: state.dagId, runSeq: header.seq, runId: header.runId, version: state.nextId() };
    state.outbox.add({ kind: "instances", ...of, page, instances: [] });
  }
  resendWhole(state, run);
  touchHeader(state, run);
  if (header.dated) recheckSuccessor(state, header);
}
