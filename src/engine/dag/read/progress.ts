// A run of any size in a few kilobytes: a letter for each task, and only some of them in full.
import type { Progress, ProgressQuery } from "../../../contract/routes/polling.ts";
import { stateLetters } from "../../../contract/states.ts";
import type { WaitingOn } from "../../../contract/views/common.ts";
import type { InstanceView } from "../../../contract/views/instance.ts";
import type { Dag } from "../dag.ts";
import type { Instance } from "../model/run.ts";
import { listInstances } from "./instances.ts";
import { requireRun } from "./require.ts";
import { waitingOn } from "./waiting-on.ts";

/** Waits that are a run's ordinary course, and need no explaining. */
const ORDINARY = new Set<WaitingOn["kind"]>(["upstream", "worker", "execution"]);

function holdsUp(dag: Dag, task: Instance): boolean {
  if (task.ended) return task.state === "skipped" && Boolean(task.ended.note?.startsWith("Circuit open"));
  if (task.state === "pending") return false;
  const kind = waitingOn(dag, task)?.kind;
  if (kind === "items") return !task.items?.all.states.running && !task.items?.all.states.queued;
  return kind !== undefined && !ORDINARY.has(kind);
}

export function getProgress(dag: Dag, { runId, ...query }: ProgressQuery & { runId: string }): Progress {
  const run = requireRun(dag, runId);
  const asked = new Set(query.tasks);
  const [items, failed, held]: [string[], string[], string[]] = [[], [], []];
  let taskStates = "";
  run.graph.tasks.forEach(({ id, each }, position) => {
    const task = run.taskOrStandIn(position);
    taskStates += stateLetters[task.state];
    if (asked.has(position) || (query.maps && each !== undefined)) items.push(id);
    if (task.state === "failed") failed.push(id);
    else if (holdsUp(dag, task)) held.push(id);
  });
  const describe = (taskId: string): InstanceView[] =>
    listInstances(dag, { runId, taskId, limit: 1, fold: true, withoutOutputs: true }).items;
  return {
    graphId: run.graph.id,
    taskStates,
    items: items.flatMap(describe),
    blockers: [...failed, ...held].slice(0, query.blockers).flatMap(describe),
    blockerCount: failed.length + held.length,
  };
}
