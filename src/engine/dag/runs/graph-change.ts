// Giving a run its tasks, or moving it to another graph. Its instances stay what they are, and take new places.
import type { TaskShape } from "../../../contract/spec.ts";
import type { Dag } from "../dag.ts";
import type { Graph } from "../model/graph.ts";
import type { RunHeader } from "../model/header.ts";
import { Instance, InstancePage, type Run } from "../model/run.ts";
import { dropSteps } from "../steps/forget.ts";
import { endUrls } from "../tasks/events.ts";
import { listByDate, recheckSuccessor } from "../waits/past.ts";

function arrange(dag: Dag, run: Run, graph: Graph): InstancePage[] {
  const pages: InstancePage[] = [];
  for (const [position, { id }] of graph.tasks.entries()) {
    const number = Math.floor(position / dag.sizes.page);
    const page = (pages[number] ??= new InstancePage(run, number));
    const kept = run.find(id, -1);
    const round = kept ? undefined : run.header.leftKeyRounds?.findLast(([taskId]) => taskId === id)?.[1];
    const task = kept ?? new Instance(page, position);
    if (round !== undefined) task.key = { round };
    task.page = page;
    page.instances.push(task);
  }
  // Only now, since the old graph finds them by their old places.
  for (const [position, task] of pages.flatMap((page) => page.instances).entries()) task.position = position;
  return pages;
}

function setGraph(dag: Dag, run: Run, graph: Graph): void {
  dag.runs.setTasks(run, graph, () => arrange(dag, run, graph));
  for (const { id, kind } of graph.tasks) if (kind === "event") (run.header.eventKeys ??= {})[id] ??= dag.randomId();
}

/** Gives a run its instances, from the graph of today's code. */
export function openInstances(dag: Dag, run: Run): void {
  if (run.tasks.length > 0) return;
  // A deploy may have added `dependsOnPast` while it was queued.
  listByDate(dag, run);
  setGraph(dag, run, dag.spec ? dag.graphs.current() : run.graph);
}

/** Erases the pages of a task's items, and returns their numbers. */
export function eraseItems(dag: Dag, parent: Instance): number[] {
  const numbers: number[] = [];
  for (let first = 0; first < parent.storedItems; first += dag.sizes.page) {
    const page = parent.run.pageOfItem(parent, first);
    for (const item of page.instances) dag.values.deleteOutput(item);
    dag.runs.erasePage(page);
    numbers.push(page.number);
  }
  dag.values.deleteListParts(parent);
  dag.runs.dropCopies(parent);
  return numbers;
}

/** A later deploy may bring a task back. It must then not return to keys, or to URLs, that a clear had ended. */
function takeLeave(header: RunHeader, leaving: Instance[]): void {
  if (leaving.length === 0) return;
  for (const { shape, key } of leaving)
    if (key?.round !== undefined) (header.leftKeyRounds ??= []).push([shape.id, key.round]);
  // Tasks leave only when the whole run is cleared, so no URL of it is live.
  for (const waitId of Object.keys(header.eventKeys ?? {})) endUrls(header, waitId);
}

/** The tasks that leave, or change their kind, must have been reset. */
export function adoptGraph(dag: Dag, run: Run, tasks: TaskShape[]): void {
  const header = dag.runs.editHeader(run);
  const staying = new Set(tasks.map(({ id }) => id));
  const leaving = run.tasks.filter(({ shape }) => !staying.has(shape.id));
  takeLeave(header, leaving);
  for (const task of leaving) {
    dag.commit.toEvaluate.delete(task);
    if (header.hasSteps) for (const each of [task, ...run.itemsOf(task, task.storedItems)]) dropSteps(dag, each);
  }
  const oldPages = [...leaving.flatMap((task) => eraseItems(dag, task)), ...run.taskPages.map(({ number }) => number)];
  dag.graphs.release(run.graph);
  setGraph(dag, run, dag.graphs.for(tasks));

  const of = { dagId: dag.id, runSeq: header.seq, runId: header.runId, version: dag.nextId() };
  for (const page of oldPages)
    if (!run.pages.has(page)) dag.outbox.add({ kind: "instances", ...of, page, instances: [] });
  if (header.dated) recheckSuccessor(dag, header);
}
