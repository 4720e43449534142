import type { Decision } from "../../contract/decision.ts";
import { DefinitionError } from "../errors.ts";
import {
  duration,
  flag,
  oneOf,
  optionsOf,
  positiveDuration,
  readOptions,
  text,
  wholeNumber,
} from "../options/kinds.ts";

export const decisionFields = {
  action: oneOf(["default", "fail", "retry", "reschedule"]),
  delay: duration.optional(),
  reason: text.optional(),
  maxReschedules: wholeNumber(1).optional(),
  rescheduleTimeout: positiveDuration.optional(),
  countsAsFailure: flag.optional(),
  holdPool: flag.optional(),
  fresh: flag.optional(),
};

const decisionOptions = optionsOf(decisionFields);

/** The one check of a decision, whether a rule states it or a function returns it. */
export function readDecision(where: string, value: unknown, path: readonly PropertyKey[]): Decision {
  const given = readOptions(where, decisionOptions, value, path);
  const { action, delay, rescheduleTimeout, ...rest } = given;
  if (action === "reschedule" && given.maxReschedules === undefined && rescheduleTimeout === undefined) {
    throw new DefinitionError(
      where,
      "a reschedule needs maxReschedules or rescheduleTimeout, or it could loop for ever.",
    );
  }
  const misplaced = (["maxReschedules", "rescheduleTimeout", "holdPool"] as const).find(
    (key) => given[key] !== undefined,
  );
  if (action !== "reschedule" && misplaced) {
    throw new DefinitionError(
      where,
      `${misplaced} belongs to the action "reschedule", not "${action}". Remove it or change the action.`,
    );
  }
  if (given.fresh && action !== "retry" && action !== "reschedule") {
    throw new DefinitionError(
      where,
      `fresh belongs to the actions "retry" and "reschedule", not "${action}". Remove it or change the action.`,
    );
  }
  return { action, delayMs: delay, rescheduleTimeoutMs: rescheduleTimeout, ...rest };
}
