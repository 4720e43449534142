// How waits end, and how steps are dropped so that they run again.
import type { StepWait } from "../../../contract/steps.ts";
import { digestJson } from "../../kernel/values/digest.ts";
import type { Dag } from "../dag.ts";
import type { Instance, Run } from "../model/run.ts";
import { deleteRows, Journal } from "../storage/journal.ts";
import { keys } from "../storage/keys.ts";

/** Changes when the steps are dropped. An instance that has stored none has new ones after each clear. */
export const roundOf = ({ steps, clears }: Instance): number => steps?.round ?? clears;

/** To be called before anything is written to an instance's journal. */
export function openJournal(dag: Dag, instance: Instance): Journal {
  if (!instance.steps) {
    dag.runs.edit(instance).steps = { round: instance.clears, signals: 0 };
    if (!instance.run.header.hasSteps) dag.runs.editHeader(instance.run).hasSteps = true;
  }
  return new Journal(dag, instance);
}

/** Tells the other DAG that nobody waits for its run any more. */
function callOff(dag: Dag, instance: Instance, { name, id, kind, run, watch }: StepWait): void {
  const { runId } = instance.run.header;
  if (watch) {
    const asker = { dagId: dag.id, runId, ...instance.ref, step: name, id };
    dag.jobs.send(watch.dagId, { type: "unwatch", asker, logicalDate: watch.logicalDate });
  } else if (kind === "call" && run) {
    const note = `Its caller, the task "${instance.name}" in the run "${runId}" of DAG "${dag.id}", no longer waits for it.`;
    dag.jobs.send(run.dagId, { type: "cancelChild", runId: run.runId, id: dag.nextId(), note });
  }
}

/** `isOver` says that its result is being stored. Otherwise the code will begin it anew, or never. */
export function endWait(dag: Dag, instance: Instance, name: string, isOver: boolean): void {
  const journal = new Journal(dag, instance);
  const [wait, answer] = [journal.wait(name), journal.answer(name)];
  if (wait) journal.deleteWait(name);
  if (isOver && (wait ? wait.kind === "event" : answer))
    journal.putUsedEvent(name, answer?.[1] === undefined ? "" : digestJson(answer[1]));
  // An event that no step has taken stays, since its sender will not send it again.
  if (answer && (isOver || (wait && wait.kind !== "event"))) journal.deleteAnswer(name);
  // A watch is called off even when it was answered, since a lost execution's copy of it may yet arrive.
  if (wait && (wait.watch ?? (!answer && !isOver))) callOff(dag, instance, wait);
}

/** For an instance that ends: stops waiting for other DAGs' runs, and cancels those that are its children. */
export function callOffRuns(dag: Dag, instance: Instance, { keepsChildren = false } = {}): void {
  const journal = new Journal(dag, instance);
  for (const { name, run, watch } of journal.waits())
    if (watch ?? (run && !keepsChildren)) endWait(dag, instance, name, false);
}

/** For a run that is removed. Only a task that has failed can still have children. */
export function eraseSteps(dag: Dag, run: Run): void {
  for (const task of run.tasks) {
    const hasFailedItems = task.items?.all.states.failed;
    for (const each of [task, ...(hasFailedItems ? run.itemsOf(task) : [])]) if (each.steps) callOffRuns(dag, each);
  }
  deleteRows(dag.store, keys.steps(run.header.seq));
}

/** With these goes each call whose child has failed meanwhile, so that one more try repairs them all. */
export function forgetSteps(dag: Dag, instance: Instance, names: string[]): void {
  const journal = new Journal(dag, instance);
  if (names.length > 0) journal.forgetResults(new Set(names));
  const failed = journal.waits().filter(({ name, kind }) => kind === "call" && journal.answer(name)?.[0].error);
  for (const name of [...names, ...failed.map((wait) => wait.name)]) endWait(dag, instance, name, false);
}

/** Drops all its steps. The URLs that it made end with them. */
export function dropSteps(dag: Dag, instance: Instance): void {
  if (!instance.steps) return;
  callOffRuns(dag, instance);
  new Journal(dag, instance).erase();
  // Negative, so that it is no count of clears.
  dag.runs.edit(instance).steps = { round: -dag.nextId(), signals: 0 };
}

/** For an instance that a clear resumes. Its timeouts count afresh, and an error that nothing was built on is tried again. */
function prepareResume(dag: Dag, instance: Instance): void {
  const journal = new Journal(dag, instance);
  const waits = journal.waits();
  const results = [...journal.records()].flatMap(([record]) => ("name" in record ? record : []));
  const builtOn = [...results, ...waits].reduce((latest, { after }) => Math.max(latest, after), 0);
  const errors = results.filter(({ error, number }) => error && number > builtOn);
  const timed = waits.filter(({ timeoutAt }) => timeoutAt !== undefined);
  forgetSteps(
    dag,
    instance,
    [...errors, ...timed].map(({ name }) => name),
  );
}

/** Before a clear: a task that had not got to its end resumes, and any other starts over. */
export function clearSteps(dag: Dag, instance: Instance): void {
  const { steps, ended } = instance;
  if (!steps) return;
  const hadFinished = ended?.state === "success" || (ended?.state === "skipped" && !ended.outage);
  if (hadFinished || steps.isOutdated) dropSteps(dag, instance);
  else prepareResume(dag, instance);
}

/** Its inputs or its keys change. One that has ended keeps its steps to show, until it is cleared. */
export function outdateSteps(dag: Dag, instance: Instance): void {
  if (!instance.steps) return;
  if (!instance.ended) return dropSteps(dag, instance);
  dag.runs.edit(instance).steps = { ...instance.steps, isOutdated: true };
}
