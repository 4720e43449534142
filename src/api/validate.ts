import type { Context } from "hono";
import { z } from "zod";
import { formatPath } from "../engine/kernel/values/json.ts";
import { Refusal } from "../engine/kernel/refusal.ts";
import { show } from "../define/options/kinds.ts";
import { suggest } from "../define/options/suggest.ts";

const MOST_ISSUES = 3;

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject) {
    const [key = ""] = issue.keys;
    return `unknown key ${show(key)}. ${suggest(key, Object.keys(issue.inst.shape))}`;
  }
  if (issue.code === "invalid_value") {
    return issue.input === undefined
      ? `is missing. Choose from ${issue.values.join(", ")}.`
      : `cannot be ${show(issue.input)}. Choose from ${issue.values.join(", ")}.`;
  }
  if (issue.code === "invalid_type") {
    return issue.input === undefined ? "is missing." : `expected ${issue.expected}, but got ${show(issue.input)}.`;
  }
  return undefined;
}

export function validate<Value>(what: string, schema: z.ZodType<Value>, value: unknown): Value {
  const result = schema.safeParse(value, { error: wording });
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, MOST_ISSUES)
    .map(({ path, message }) => (path.length > 0 ? `${formatPath(path)}: ${message}` : message));
  throw new Refusal("invalid", `Invalid ${what}: ${faults.join(" Also, ")}`);
}

/** A parameter with no value counts as left out, and a repeated one as a list with commas. */
export function queryOf(c: Context): Record<string, string> {
  const given = Object.entries(c.req.queries()).map(([name, values = []]): [string, string] => [
    name,
    values.join(","),
  ]);
  return Object.fromEntries(given.filter(([, value]) => value !== ""));
}
