// What reaches a step's wait from outside: an event, or word of another DAG's run.
import type { DagCommands, InputOf, OutputOf } from "../../../contract/commands.ts";
import type { Asker, RunAnswer, StepAnswer } from "../../../contract/steps.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { readEventKey, stepSecret } from "../../kernel/secrets/event-key.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { digestJson } from "../../kernel/values/digest.ts";
import { show } from "../../kernel/values/show.ts";
import { clip } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import type { Instance } from "../model/run.ts";
import { requireInstance, requireRun } from "../read/require.ts";
import { Journal } from "../storage/journal.ts";
import { endedUrl, invalidUrl } from "../tasks/events.ts";
import { enqueue } from "../tasks/move.ts";
import { openJournal, roundOf } from "./forget.ts";

function putAnswer(dag: Dag, instance: Instance, name: string, answer: StepAnswer, json: string | undefined): void {
  const journal = openJournal(dag, instance);
  journal.putAnswer(name, answer, json);
  const { steps, wait } = dag.runs.edit(instance);
  if (steps) steps.signals++;
  if (wait?.step !== undefined && journal.wait(name)) enqueue(dag, instance);
}

export function takeRunAnswer(
  dag: Dag,
  { runId, taskId, mapIndex, step, id }: Asker,
  { json, error }: RunAnswer,
): void {
  const instance = dag.runs.find(runId)?.find(taskId, mapIndex);
  const journal = instance && new Journal(dag, instance);
  if (!instance || journal?.wait(step)?.id !== id) return;
  const [kept] = journal.answer(step) ?? [];
  // What a person has sent to this name was meant for no such step.
  if (!kept || kept.sentBy !== undefined) putAnswer(dag, instance, step, { at: dag.now, error }, json);
}

type Target = InputOf<DagCommands["findStepEvent"]>;

/** The same answer for a wrong key as for a wrong run, since the caller has no token. */
function findByKey(dag: Dag, { runId, taskId, step = "" }: Target, key: string): Instance {
  const [run, secret] = [dag.runs.find(runId), dag.standing.urlSecret];
  const origin = run && secret !== undefined ? readEventKey(stepSecret(secret, run.header.seq, step), key) : undefined;
  if (origin?.taskId !== taskId) throw invalidUrl();
  const instance = run?.find(taskId, origin.mapIndex);
  if (!instance || roundOf(instance) !== origin.round || instance.steps?.isOutdated) throw endedUrl();
  return instance;
}

function findByName(dag: Dag, { runId, taskId, mapIndex = -1 }: Target): Instance {
  const run = requireRun(dag, runId);
  const instance = requireInstance(run, taskId, mapIndex);
  if (!instance.runsCode) throw new Refusal("invalid", `Task "${taskId}" is mapped, so name one item with mapIndex.`);
  if (run.tasks.length === 0) throw new Refusal("conflict", `Run "${runId}" has not started, so it has no steps yet.`);
  return instance;
}

function onlyEventStep(dag: Dag, instance: Instance): string {
  const names = new Journal(dag, instance).waits().flatMap(({ kind, name }) => (kind === "event" ? name : []));
  if (names.length === 1) return names[0] as string;
  const waitsFor =
    names.length === 0 ? "waits for no event" : `waits for the events ${clip(names.map(show).join(", "))}`;
  throw new Refusal("invalid", `Task "${instance.name}" ${waitsFor}. Name the step that this one is for.`);
}

function findTarget(dag: Dag, target: Target): [instance: Instance, step: string] {
  const instance = target.key === undefined ? findByName(dag, target) : findByKey(dag, target, target.key);
  return [instance, target.step ?? onlyEventStep(dag, instance)];
}

export function findStepEvent(dag: Dag, target: Target): OutputOf<DagCommands["findStepEvent"]> {
  const [instance, step] = findTarget(dag, target);
  return { step, schema: new Journal(dag, instance).wait(step)?.schema };
}

/** Returns whether the event is new. One that comes early is kept, and so is one for a task that a clear would resume. */
export function sendStepEvent(dag: Dag, { value, actor, ...target }: InputOf<DagCommands["sendStepEvent"]>): boolean {
  const [instance, step] = findTarget(dag, target);
  const journal = new Journal(dag, instance);
  const [wait, kept, used] = [journal.wait(step), journal.answer(step), journal.usedEvent(step)];
  const refuse = (problem: string): Refusal =>
    new Refusal("conflict", `The step ${show(step)} of task "${instance.name}" ${problem}.`);
  if (wait && wait.kind !== "event") throw refuse("does not wait for an event");
  if ((kept ? digestJson(kept[1] ?? "") : used) === digestJson(value)) return false;
  if (kept || used) throw refuse(`already has another event${kept ? `, from ${kept[0].sentBy}` : ""}`);
  if (used !== undefined || (!instance.ended && (wait?.timeoutAt ?? NEVER) <= dag.now)) throw refuse("has timed out");
  if (instance.state === "success" || instance.state === "skipped" || instance.steps?.isOutdated)
    throw new Refusal("conflict", `Task "${instance.name}" has already ended as ${instance.state}.`);

  dag.audit(actor, "event.send", clip(`Event for the step ${show(step)} of ${instance.name}`), target.runId);
  putAnswer(dag, instance, step, { at: dag.now, sentBy: actor }, value);
  return true;
}
