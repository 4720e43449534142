// A teardown runs if its set-up had begun, whatever became of the run.
import type { Dag } from "../dag.ts";
import type { Instance, Run } from "../model/run.ts";
import { enqueue } from "./move.ts";

/** Also before a clear, and in an execution that was lost. */
export const mayHaveBegun = ({ tries, state, storedItems }: Instance): boolean =>
  tries.count + tries.redeliveries + storedItems > 0 || state === "running" || state === "success";

export function setupOf({ run, shape }: Instance): Instance | undefined {
  return shape.teardownOf === undefined ? undefined : run.find(shape.teardownOf, -1);
}

export const isPaired = ({ run, position }: Instance): boolean =>
  run.graph.pairs.some(({ setup, teardown }) => setup === position || teardown === position);

/** The set-ups that a task comes between, with their teardowns. */
export const setupsAround = ({ run, position }: Instance): Instance[] =>
  run.graph.pairs.flatMap(({ setup, between }) => (between.has(position) ? run.task(setup) : []));

/** The lease was taken away, and its code may run until its consumer hears of that. */
export function noteStopping(dag: Dag, run: Run, token: number, until: number): void {
  const header = dag.runs.editHeader(run);
  header.stillRunning = [...(header.stillRunning ?? []).filter((each) => each.until > dag.now), { token, until }];
}

/** When a teardown may start without racing code that was told to stop. */
export const quietAt = ({ header }: Run): number =>
  header.stillRunning?.reduce((at, { until }) => Math.max(at, until), 0) ?? 0;

/** For the report of a lease that was taken away. */
export function noteStopped(dag: Dag, runId: string, token: number): void {
  if (!dag.runs.header(runId)?.stillRunning?.some((each) => each.token === token)) return;
  const run = dag.runs.get(runId);
  const header = dag.runs.editHeader(run);
  header.stillRunning = header.stillRunning?.filter((each) => each.token !== token);
  if (quietAt(run) > dag.now) return;
  header.stillRunning = undefined;
  for (const task of run.graph.pairs.map(({ teardown }) => run.task(teardown)))
    for (const each of [task, ...run.itemsOf(task)]) if (each.wait?.kind === "stopping") enqueue(dag, each);
}
