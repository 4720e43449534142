// What a run that has ended gives to the tasks of other DAGs that wait for it.
import { limits } from "../../../contract/limits.ts";
import type { Asker, RunAnswer } from "../../../contract/steps.ts";
import { clip } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import { isLeaf } from "../model/graph.ts";
import type { Instance, Run } from "../model/run.ts";
import { findHole, outputBytes } from "../storage/outputs.ts";

/** The first failure that was not an open circuit's doing. */
export function findCause(dag: Dag, run: Run): Instance | undefined {
  const isCause = ({ ended }: Instance): boolean => ended?.state === "failed" && !ended.outage;
  for (const task of run.tasks.filter(({ state }) => state === "failed")) {
    const cause = [...run.itemsOf(task), task].find(isCause);
    dag.runs.dropCopies(task);
    if (cause) return cause;
  }
  return undefined;
}

export const describeCause = ({ shape, tries, ended }: Instance): string =>
  `Task "${shape.id}": ${tries.error?.message ?? ended?.note}`;

export function answerOf(dag: Dag, run: Run, { outputs: wanted }: Asker): RunAnswer {
  const { runId, state, note } = run.header;
  const subject = `The run "${runId}" of DAG "${dag.id}"`;
  const failure = (name: string, message: string): RunAnswer => ({
    error: { name, message: clip(message), fields: { dagId: dag.id, runId, state } },
  });
  if (state === "cancelled") return failure("RunCancelledError", `${subject} was cancelled. ${note ?? ""}`.trim());
  if (state === "failed") {
    const cause = findCause(dag, run);
    return failure("RunFailedError", `${subject} failed. ${cause ? describeCause(cause) : (note ?? "")}`.trim());
  }

  const tasks = run.tasks.filter(({ shape, position }) => wanted?.includes(shape.id) ?? isLeaf(run.graph, position));
  const hole = tasks.map(findHole).find(Boolean);
  if (hole) return failure("MissingOutput", `${subject} has no output of "${hole.name}", which was marked with none.`);
  const bytes = tasks.reduce((total, task) => total + outputBytes(task), 0);
  if (bytes > limits.valueBytes) {
    const mend = "Name those that you need in `outputs`, or store the data elsewhere and pass its key.";
    return failure(
      "OutputError",
      `${subject} has ${bytes} bytes of outputs, and the limit is ${limits.valueBytes}. ${mend}`,
    );
  }
  const outputs = tasks.flatMap((task) => {
    const json = dag.values.readOutput(task);
    return json === undefined ? [] : `${JSON.stringify(task.shape.id)}:${json}`;
  });
  return { json: `{"runId":${JSON.stringify(runId)},"state":"${state}","outputs":{${outputs.join(",")}}}` };
}

export function answerAskers(dag: Dag, run: Run): void {
  const { calledBy, state, logicalDate } = run.header;
  const watchers = state === "success" ? dag.watches.take(logicalDate) : [];
  for (const asker of calledBy?.waits ? [calledBy, ...watchers] : watchers)
    dag.jobs.send(asker.dagId, { type: "answer", asker, answer: answerOf(dag, run, asker) });
}
