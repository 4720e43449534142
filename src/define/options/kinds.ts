// The kinds of value that options take, each with a message that says what was wanted and what came.
import { z } from "zod";
import { limits } from "../../contract/limits.ts";
import { parseDuration } from "../../engine/kernel/time/duration.ts";
import { formatPath } from "../../engine/kernel/values/json.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { DefinitionError, messageOf } from "../errors.ts";
import { suggest } from "./suggest.ts";

/** A length of time with its unit: "250ms", "30s", "1h30m", "7d". */
export type Duration = string;

const expected =
  (wanted: string) =>
  ({ input }: { input?: unknown }): string =>
    input === undefined ? `is missing. Give ${wanted}.` : `must be ${wanted}, but is ${show(input)}.`;

export const kind = <Value>(wanted: string, test: (value: unknown) => boolean): z.ZodType<Value> =>
  z.custom<Value>(test, { error: expected(wanted) });

export const flag = kind<boolean>("true or false", (value) => typeof value === "boolean");

export const text = kind<string>("a string", (value) => typeof value === "string");

/** A string is not quoted back: where a function reads `env`, it is likely the secret itself. */
export const callable = <Callable>(): z.ZodType<Callable> =>
  z.custom<Callable>((value) => typeof value === "function", {
    error: (issue) =>
      typeof issue.input === "string" ? "must be a function, but is a string." : expected("a function")(issue),
  });

export const zodSchema = kind<z.ZodType>("a zod 4 schema", (value) => value instanceof z.ZodType);

export const wholeNumber = (least: number, most = Number.MAX_SAFE_INTEGER): z.ZodType<number> =>
  kind(
    most === Number.MAX_SAFE_INTEGER ? `a whole number of ${least} or more` : `a whole number from ${least} to ${most}`,
    (value) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most,
  );

export const listOf = <Item extends z.ZodType>(item: Item): z.ZodArray<Item> =>
  z.array(item, { error: expected("a list") });

export const oneOf = <const Choice extends string>(choices: readonly Choice[]): z.ZodType<Choice> =>
  z.custom<Choice>((value) => choices.includes(value as Choice), {
    error: ({ input }) =>
      `${input === undefined ? "is missing" : `cannot be ${show(input)}`}. ${suggest(String(input), choices)}`,
  });

const NAME = new RegExp(`^\\w[\\w.-]{0,${limits.nameLength - 1}}$`);

/** "__proto__" is left out because task ids become the keys of `inputs`. */
export const name = kind<string>(
  `a name of 1 to ${limits.nameLength} letters, digits, "_", "." and "-" that does not start with "." or "-"`,
  (value) => typeof value === "string" && NAME.test(value) && value !== "__proto__",
);

/** Gives milliseconds. */
export const duration = kind<string>(
  'a duration with its unit, such as "30s" or "1h30m"',
  (value) => typeof value === "string",
).transform((value, context) => {
  try {
    return parseDuration(value);
  } catch (error) {
    context.addIssue(`is wrong: ${messageOf(error)}`);
    return z.NEVER;
  }
});

export const positiveDuration = duration.refine((ms) => ms > 0, "must be longer than zero.");

/** An object that has no other keys than these. `hints` explain keys that belong elsewhere. */
export const optionsOf = <Shape extends z.ZodRawShape>(
  shape: Shape,
  hints = new Map<string, string>(),
): z.ZodObject<Shape, z.core.$strict> =>
  z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? (hints.get(issue.keys[0] ?? "") ?? suggest(issue.keys[0] ?? "", Object.keys(shape)))
        : expected("an object")(issue),
  });

/** Throws a DefinitionError for the first fault. `path` is where `value` sits among the options. */
export function readOptions<Value>(
  where: string,
  schema: z.ZodType<Value>,
  value: unknown,
  path: readonly PropertyKey[] = [],
): Value {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const { issues } = result.error;
  // A misspelt option also leaves the right one missing, and the spelling is the cause.
  const unknown = issues.find((issue) => issue.code === "unrecognized_keys");
  if (unknown) {
    const option = formatPath([...path, ...unknown.path, ...unknown.keys.slice(0, 1)]);
    throw new DefinitionError(where, `unknown option "${option}". ${unknown.message}`);
  }
  const problems = issues.map((issue) => `${formatPath([...path, ...issue.path]) || "the argument"} ${issue.message}`);
  throw new DefinitionError(where, problems.slice(0, 3).join(" Also, "));
}
