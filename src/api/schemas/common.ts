import { z } from "zod";
import { limits } from "../../contract/limits.ts";

export const timeInput = z
  .string()
  .describe("ISO 8601. A date or time with no offset is read in the DAG's time zone, or in UTC if there is no DAG.");

export const noteInput = z.string().max(limits.messageLength);

/** Query values are text, so "" must not pass for 0 as it does with z.coerce. */
export const integerParam = (min: number, max: number): z.ZodType<number, number | string> =>
  z.preprocess(
    (text: number | string) => (/^[+-]?\d+$/.test(String(text).trim()) ? Number(text) : text),
    z.int().min(min).max(max),
  );

export const flagParam = z.stringbool();

/** One of `values`, in any letter case. */
export const choice = <const Value extends string>(values: readonly Value[]): z.ZodType<Value, Value> =>
  z.preprocess((text: Value) => (typeof text === "string" ? text.trim().toLowerCase() : text), z.enum(values));

/** Comma-separated, as in `?state=failed,degraded`. */
export const choicesParam = <const Value extends string>(values: readonly Value[]): z.ZodType<Value[], string> =>
  z.preprocess((text: string) => (typeof text === "string" ? text.split(",") : text), z.array(choice(values)));

export const pageQuery = z.strictObject({
  limit: integerParam(1, limits.pageSize).default(100),
  cursor: z.string().min(1).max(2_000).optional().describe("The `nextCursor` of the page before."),
});

export const pageOf = <Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; nextCursor: z.ZodNullable<z.ZodString> }> =>
  z.object({ items: z.array(item), nextCursor: z.string().nullable() });

export const jsonSchemaView = z.record(z.string(), z.unknown());

export const problemView = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string().describe("What went wrong, and what to do about it."),
  })
  .meta({ id: "Problem" });
export type Problem = z.infer<typeof problemView>;
