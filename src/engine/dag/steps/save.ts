// What a pass stores: its results, its waits, and its reads and sets of the DAG's state.
import type { DagCommands, InputOf } from "../../../contract/commands.ts";
import type { Outcome } from "../../../contract/protocol.ts";
import type { JournalPage, PassReport, StepChanges, StepReceipt } from "../../../contract/steps.ts";
import { stateConflict } from "../../kernel/values/state-conflict.ts";
import type { Dag } from "../dag.ts";
import { leased } from "../delivery/leased.ts";
import type { Instance } from "../model/run.ts";
import { Journal } from "../storage/journal.ts";
import { endWait, forgetSteps, openJournal, roundOf } from "./forget.ts";

/** Returns the key that someone else has changed since the instance read it, and then stores nothing. */
function applyChanges(dag: Dag, instance: Instance, changes: StepChanges): string | undefined {
  const journal = openJournal(dag, instance);
  const writer = {
    by: `task "${instance.name}" in the run "${instance.run.header.runId}"`,
    journal: journal.prefix + roundOf(instance),
  };
  for (const [key] of changes.sets) {
    const [read, present] = [journal.read(key)?.[0], dag.state.get(key)];
    if (read && read.version !== (present?.version ?? 0) && present?.journal !== writer.journal)
      return journal.isNext(changes.from) ? key : undefined;
  }
  if (!journal.append(changes.from, changes.lines)) return undefined;
  for (const [key, json] of changes.sets) {
    dag.state.set(key, json, writer);
    // A key that is gone cannot say who deleted it.
    const read = json === null ? journal.read(key) : undefined;
    if (read) journal.putRead(key, 0, read[1]);
  }
  for (const name of changes.unfit) journal.deleteAnswer(name);
  for (const wait of changes.waits) journal.putWait(wait);
  for (const name of changes.ended) endWait(dag, instance, name, true);
  return undefined;
}

function readOnce(dag: Dag, journal: Journal, key: string): string | null {
  const kept = journal.read(key);
  if (kept) return kept[1] ?? null;
  const present = dag.state.get(key);
  journal.putRead(key, present?.version ?? 0, present?.json);
  return present?.json ?? null;
}

/** Null if the lease is gone. */
export function saveSteps(dag: Dag, input: InputOf<DagCommands["saveSteps"]>): StepReceipt | null {
  const instance = leased(dag, input);
  if (!instance?.lease) return null;
  const { tries, lease } = instance;
  if (!tries.isOpen) dag.runs.edit(instance).tries.open(lease.claimedAt);
  if (tries.losses > 0 && input.changes.lines.length > 0) dag.runs.edit(instance).tries.losses = 0;
  const conflict = applyChanges(dag, instance, input.changes);
  const journal = new Journal(dag, instance);
  return {
    atMs: dag.now,
    signals: instance.steps?.signals ?? 0,
    reads: conflict === undefined ? input.reads.map((key) => readOnce(dag, journal, key)) : [],
    conflict,
    isWary: dag.lessons.isWary || undefined,
  };
}

/** Null if the lease is gone. */
export function readSteps(dag: Dag, input: InputOf<DagCommands["readSteps"]>): JournalPage | null {
  const instance = leased(dag, input);
  return instance ? new Journal(dag, instance).page(dag.sizes.stepPageLength, input.cursor, input.only) : null;
}

/** Stores what a report carries of its pass. Returns the outcome, which a conflict over the state turns into an error. */
export function applyPass(dag: Dag, instance: Instance, pass: PassReport, outcome: Outcome): Outcome {
  const conflict = pass.changes && applyChanges(dag, instance, pass.changes);
  if (pass.forget && instance.steps) forgetSteps(dag, instance, pass.forget);
  instance.tries.noteReached(pass.reached);
  return conflict === undefined ? outcome : stateConflict(conflict);
}
