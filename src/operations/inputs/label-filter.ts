import { limits } from "../../contract/limits.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { show } from "../../engine/kernel/values/show.ts";

const refuse = (problem: string): Refusal => new Refusal("invalid", problem, [{ field: "label", message: problem }]);

/** The labels that a list of runs asks for, each once. */
export function readLabelFilter(given: string | string[] = []): string[] {
  const labels = [...new Set([given].flat())];
  const faulty = labels.find((label) => label.indexOf(":") < 1);
  if (faulty !== undefined)
    throw refuse(`The label ${show(faulty)} must be a name, a colon and a value, such as "tenant:acme".`);
  if (labels.length > limits.labelsPerRun)
    throw refuse(`The filter has ${labels.length} labels, and no run has more than ${limits.labelsPerRun}.`);
  return labels;
}
