import { z } from "zod";
import type { Route } from "../../contract/routes/route.ts";
import { suggest } from "../../define/options/suggest.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { formatPath } from "../../engine/kernel/values/json.ts";
import { show } from "../../engine/kernel/values/show.ts";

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
  if (issue.code === "too_big" && typeof issue.input === "number") {
    return `is ${issue.input}, and the limit is ${issue.maximum}.`;
  }
  return undefined;
}

function validate<Value>(what: string, schema: z.ZodType<Value>, value: unknown): Value {
  const result = schema.safeParse(value, { error: wording });
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, MOST_ISSUES)
    .map(({ path, message }) => ({ field: formatPath(path), message }));
  const shown = faults.map(({ field, message }) => (field === "" ? message : `${field}: ${message}`));
  throw new Refusal("invalid", `Invalid ${what}: ${shown.join(" Also, ")}`, faults);
}

const noQuery = z.strictObject({});

/** Checks a call against its route and fills in the defaults, however it arrived. */
export function checkCall(route: Route, call: { query?: unknown; body?: unknown }): object {
  // A webhook's sender may add parameters of its own. Anywhere else an unknown one is a typo, such as ?dryRun=true.
  const querySchema = route.query ?? (route.allow === "anyone" ? undefined : noQuery);
  const body = call.body === undefined && route.body instanceof z.ZodObject ? {} : call.body;
  return {
    ...call,
    query: querySchema && validate("query", querySchema, call.query ?? {}),
    body: route.body && validate("body", route.body, body),
  };
}
