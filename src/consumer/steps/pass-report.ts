// What the object is told of a pass that has ended.
import type { PassReport, StepResult } from "../../contract/steps.ts";
import { NEVER } from "../../engine/kernel/storage/store.ts";
import { show } from "../../engine/kernel/values/show.ts";
import type { Pass } from "./pass.ts";

/** The step whose error ended the pass runs again, with all that began after that error. So do errors that no code has seen. */
function toForget({ log }: Pass, source: StepResult | undefined): Set<string> {
  const from = source?.number ?? NEVER;
  const results = log.entries.filter(
    ({ result: { after, number, error }, isNew, isDelivered }) =>
      after >= from || (error && (number >= from || (isNew && !isDelivered))),
  );
  const waits = [...log.waits.values()].filter(({ after }) => after >= from);
  return new Set([...results.map(({ result }) => result.name), ...waits.map(({ name }) => name)]);
}

/** `ending` is set if the task's code threw. */
export function reportOf(pass: Pass, ending?: { thrown: unknown }): PassReport {
  const forget = ending ? toForget(pass, pass.sourceOf(ending.thrown)) : undefined;
  const reached = pass.log.entries.filter(
    ({ result, isNew, isDelivered }) => (isNew ?? isDelivered) && !result.error && !forget?.has(result.name),
  ).length;
  // A misuse stores nothing more, since what is unsent may be what passed a limit.
  const changes = pass.leftWith?.type === "error" ? undefined : pass.log.takeChanges();
  return { changes, reached, forget: forget && [...forget] };
}

/** For a task that has succeeded. Returns the note, if that rests on a degraded run. */
export function reviewSuccess({ log, host }: Pass): string | undefined {
  let degraded: string | undefined;
  for (const { result, json = "{}", isNew, isDelivered } of log.entries) {
    const { name, error, run } = result;
    if (error && isNew && !isDelivered)
      host.context.log.warn(`The step ${show(name)} failed after the task had returned: ${error.message}`);
    if (run && isDelivered && (JSON.parse(json) as { state?: string }).state === "degraded")
      degraded ??= `The run "${run.runId}" of DAG "${run.dagId}", which it called, is degraded.`;
  }
  return degraded;
}
