import type { Client, Run, TaskInstance } from "../../../client/index.ts";
import { isRunFinished } from "../../../contract/states.ts";
import { collect } from "./parts.ts";
import { print, printStateLine } from "../../terminal/output.ts";
import { clockTime, counted, elapsed, explain, tally } from "../../terminal/words.ts";

const RUN_LABEL = "run";
const STATE_WIDTH = "up_for_reschedule".length;

/** Quick while things change, then slower, since every look is a billed request. */
export const pollDelayMs = (quietPolls: number): number => Math.min(100 + 50 * quietPolls, 2_000);

function describeTask(task: TaskInstance): string {
  if (task.waitingOn) return explain(task);
  const counts = [
    task.tryNumber > 1 && `try ${task.tryNumber}`,
    task.rescheduleCount > 0 && counted(task.rescheduleCount, "reschedule"),
    task.pokeCount > 0 && counted(task.pokeCount, "poke"),
  ].filter(Boolean);
  return [explain(task), counts.length > 0 && `(${counts.join(", ")})`].filter(Boolean).join(" ");
}

function describeRun(run: Run): string {
  if (!isRunFinished(run.state)) return run.waitingOn?.reason ?? "";
  return [tally(run.taskCounts), elapsed(run) && `in ${elapsed(run)}`, run.note && `(${run.note})`]
    .filter(Boolean)
    .join(" ");
}

/** Prints a line for each change of state that it sees, until the run ends. */
export async function followRun(client: Client, first: Run): Promise<Run> {
  const { dagId, runId } = first;
  const shown = new Map<string, string>();
  let quietPolls = 0;
  let nameWidth = 0;

  function show(name: string, state: string, detail: string): void {
    if (shown.get(name) === state + detail) return;
    shown.set(name, state + detail);
    quietPolls = 0;
    printStateLine(`${clockTime(new Date())}  ${name.padEnd(nameWidth)}`, state.padEnd(STATE_WIDTH), detail);
  }

  print(`Run ${runId} of ${dagId}`);
  for (let run = first; ; run = await client.getRun(dagId, runId, { wait: `${pollDelayMs(quietPolls++)}ms` })) {
    // Read after the run, so that the tasks of a run that has ended are final too.
    const tasks = await collect((page) =>
      client.listTaskInstances(dagId, runId, { ...page, fold: true, outputs: false }),
    );
    nameWidth = Math.max(RUN_LABEL.length, ...tasks.map(({ taskId }) => taskId.length + 2));
    if (!isRunFinished(run.state)) show(RUN_LABEL, run.state, describeRun(run));
    for (const task of tasks) {
      if (task.state !== "pending" && task.state !== "queued") show(`  ${task.taskId}`, task.state, describeTask(task));
    }
    if (isRunFinished(run.state)) {
      show(RUN_LABEL, run.state, describeRun(run));
      return run;
    }
  }
}

export async function awaitRun(client: Client, first: Run): Promise<Run> {
  let run = first;
  while (!isRunFinished(run.state)) run = await client.getRun(run.dagId, run.runId, { wait: "25s" });
  return run;
}
