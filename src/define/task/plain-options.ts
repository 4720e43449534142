// From the declarations of the plain options: their checks, and their part of a task's spec.
import type { z } from "zod";
import {
  type PlainOption,
  type PlainOptions,
  plainOptions,
  type PlainSpec,
  specField,
} from "../../contract/plain-options.ts";
import { callable, flag, kind, name, positiveDuration, wholeNumber } from "../options/kinds.ts";

const queue = kind<string>(
  "the name of a queue's producer binding, such as \"REPORTS_QUEUE\", other than Bide's own",
  (value) => typeof value === "string" && /^[A-Za-z_$][\w$]*$/.test(value) && value !== "BIDE_QUEUE",
);

function checkOf({ type, least }: PlainOption): z.ZodType {
  const integer = least === undefined ? kind("a whole number", Number.isSafeInteger) : wholeNumber(least);
  return { flag, integer, duration: positiveDuration, name: name.nullable(), queue, function: callable() }[
    type
  ].optional();
}

export const checksOf = <Group extends PlainOptions>(group: Group): Record<keyof Group, z.ZodOptional> =>
  Object.fromEntries(Object.entries(group).map(([key, option]) => [key, checkOf(option)])) as Record<
    keyof Group,
    z.ZodOptional
  >;

/** `given` has passed the checks. */
export const plainSpecOf = (given: Record<string, unknown>): PlainSpec =>
  Object.fromEntries(
    plainOptions.map(([key, option]) => [specField(key, option), given[key] ?? option.default]),
  ) as PlainSpec;
