// The parts that queries and bodies are made of. A query arrives as text over HTTP, and as values from code.
import { z } from "zod";
import { limits } from "../limits.ts";

export const timeInput = z
  .string()
  .describe("ISO 8601. A date or time with no offset is read in the DAG's time zone, or in UTC if there is no DAG.");

export const noteInput = z.string().describe(`Cut to ${limits.messageLength} characters.`);

/** Query values are text, so "" must not pass for 0 as it does with z.coerce. */
export const integerParam = (min: number, max: number): z.ZodType<number, number | string> =>
  z.preprocess(
    (text: number | string) => (/^[+-]?\d+$/.test(String(text).trim()) ? Number(text) : text),
    z.int().min(min).max(max),
  );

export const flagParam = z.preprocess((flag: boolean | string) => String(flag), z.stringbool());

/** One of `values`, in any letter case. */
export const choice = <const Value extends string>(values: readonly Value[]): z.ZodType<Value, Value> =>
  z.preprocess((text: Value) => (typeof text === "string" ? text.trim().toLowerCase() : text), z.enum(values));

/** Comma-separated, as in `?state=failed,degraded`. */
export const choicesParam = <const Value extends string>(
  values: readonly Value[],
): z.ZodType<Value[], string | Value[]> =>
  z.preprocess(
    (text: string | Value[]) => (typeof text === "string" ? text.split(",") : text),
    z.array(choice(values)),
  );

export const searchParam = (what: string): z.ZodOptional<z.ZodString> =>
  z.string().max(limits.keyLength).optional().describe(`Part of ${what}.`);

export const pageQuery = z.strictObject({
  limit: integerParam(1, limits.pageSize).default(100),
  cursor: z.string().min(1).max(2_000).optional().describe("The `nextCursor` of the page before."),
});
