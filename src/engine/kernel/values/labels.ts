import { limits } from "../../../contract/limits.ts";
import { Refusal } from "../refusal.ts";
import { show } from "./show.ts";

/** Numbers and flags become text, and a label that is `undefined` or `null` is left out. Throws a Refusal. */
export function checkLabels(given: unknown): Record<string, string> {
  const refuse = (problem: string): Refusal => new Refusal("invalid", problem, [{ field: "labels", message: problem }]);
  if (typeof given !== "object" || given === null || Array.isArray(given) || "then" in given)
    throw refuse(`Labels must be an object such as { tenant: "acme" }, given at once, but are ${show(given)}.`);
  const entries = Object.entries(given).filter(([, value]) => value !== undefined && value !== null);
  if (entries.length > limits.labelsPerRun)
    throw refuse(`The run would have ${entries.length} labels, and the limit is ${limits.labelsPerRun}.`);
  const labels = entries.map(([name, value]: [string, unknown]) => {
    if (name === "" || name.length > limits.nameLength || name.includes(":"))
      throw refuse(`A label's name must have 1 to ${limits.nameLength} characters and no ":", but is ${show(name)}.`);
    const text = typeof value === "boolean" || Number.isFinite(value) ? String(value) : value;
    if (typeof text !== "string" || text.length > limits.keyLength)
      throw refuse(
        `The label ${show(name)} must be a text of up to ${limits.keyLength} characters, but is ${show(value)}.`,
      );
    return [name.toWellFormed(), text.toWellFormed()];
  });
  return Object.fromEntries(labels) as Record<string, string>;
}
