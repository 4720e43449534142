// The rules that a task's code must keep with its steps.
import { limits } from "../../contract/limits.ts";
import type { StepKind } from "../../contract/steps.ts";
import type { TaskContext } from "../../define/definition.ts";
import { show } from "../../engine/kernel/values/show.ts";
import type { StepLog } from "./step-log.ts";

/** For code that is left: nothing after it runs, not even a `finally`. */
export const never = (): Promise<never> => new Promise(() => {});

export const stepKey = ({ idempotencyKey }: TaskContext, name: string): string =>
  `${idempotencyKey}/${encodeURIComponent(name)}`;

export function nameFault(what: string, name: unknown): string | undefined {
  if (typeof name === "string" && name !== "" && name.length <= limits.keyLength && name.isWellFormed())
    return undefined;
  return `${what} must be a text of 1 to ${limits.keyLength} characters, but is ${show(name)}.`;
}

const spelled: Record<StepKind, string> = {
  step: "step()",
  sleep: "step.sleep()",
  poll: "step.poll()",
  event: "step.waitForEvent()",
  call: "step.call()",
  run: "step.waitForRun()",
};

/** `inside` is the step whose code asks. `used` has the names of this pass. */
export function findFault(
  name: string,
  kind: StepKind,
  inside: string | undefined,
  used: ReadonlySet<string>,
  log: StepLog,
): string | undefined {
  const fault = nameFault("A step's name", name);
  if (fault) return fault;
  if (inside !== undefined) {
    const cause = `${spelled[kind]} is called for ${show(name)} inside the step ${show(inside)}, whose code a later pass does not run.`;
    return `${cause} Call it after that step, or make the outer one a plain function.`;
  }
  if (used.has(name))
    return `The name ${show(name)} is used for two steps. In a loop, put the page or the item in the name.`;
  const stored = log.byName.get(name)?.result ?? log.waits.get(name);
  if (stored && stored.kind !== kind)
    return `The step ${show(name)} was stored by ${spelled[stored.kind]}, and is now ${spelled[kind]}. Give it another name.`;
  if (stored || Math.max(used.size, log.entries.length + log.waits.size) < limits.stepsPerTask) return undefined;
  const mend = "Do more in each step, or keep a cursor in `state` and go on in another run.";
  return `The step ${show(name)} would be one more than the limit of ${limits.stepsPerTask}. ${mend}`;
}

/** What a sensor's `poke` or a poll's code gives for "not yet". */
export const isNotYet = (value: unknown): boolean => value === false || value === undefined;
