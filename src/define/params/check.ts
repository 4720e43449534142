// Params and events are stored as JSON, and parsed by their schema for whoever reads them.
import type { z } from "zod";
import { encodeJson, formatPath } from "../../engine/kernel/values/json.ts";
import { findMisfit, withPins } from "../../engine/kernel/values/params.ts";
import { clip } from "../../engine/kernel/values/text.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import type { DagDefinition, TaskDefinition } from "../definition.ts";
import { droppedKeys } from "./dropped-key.ts";
import { messageOf } from "../errors.ts";
import { suggest } from "../options/suggest.ts";

const MOST_ISSUES = 5;
const MOST_FAULTS = 50;
const ISSUE_LENGTH = 200;

/** `place` is where a request's body has the value. */
function parseWith(schema: z.ZodType, value: unknown, what: string, place: string[] = []): unknown {
  let result: z.ZodSafeParseResult<unknown>;
  try {
    result = schema.safeParse(value);
  } catch (error) {
    throw new Refusal("invalid", `Invalid ${what}: the schema threw "${messageOf(error)}".`);
  }
  if (result.success) return result.data;
  const { issues } = result.error;
  const shown = issues
    .slice(0, MOST_ISSUES)
    .map(({ path, message }) => (path.length > 0 ? `${formatPath(path)}: ` : "") + clip(message, ISSUE_LENGTH));
  if (issues.length > MOST_ISSUES) shown.push(`and ${issues.length - MOST_ISSUES} more`);
  const faults = issues
    .slice(0, MOST_FAULTS)
    .map(({ path, message }) => ({ field: formatPath([...place, ...path]), message: clip(message, ISSUE_LENGTH) }));
  throw new Refusal("invalid", `Invalid ${what}: ${shown.join("; ")}.`, faults);
}

function checkJson(schema: z.ZodType, json: string, what: string, strict: boolean): void {
  // What is checked is what a task will read, so a Date is already a string here.
  const value: unknown = JSON.parse(json);
  parseWith(schema, value, what, ["params"]);
  const [dropped] = strict ? droppedKeys(schema, value) : [];
  if (!dropped) return;
  const hint = suggest(String(dropped.path.at(-1)), dropped.known);
  throw new Refusal("invalid", `Invalid ${what}: unknown key "${formatPath(dropped.path)}". ${hint}`, [
    { field: formatPath(["params", ...dropped.path]), message: `Unknown key. ${hint}` },
  ]);
}

const paramsOf = (dag: DagDefinition): string => `params for DAG "${dag.spec.id}"`;

/** The params as a task sees them. Throws a Refusal if a later deploy's schema no longer takes them. */
export function parseParams(dag: DagDefinition, json: string, pinned?: string): unknown {
  const value: unknown = JSON.parse(json);
  const parsed = dag.params ? parseWith(dag.params, value, paramsOf(dag)) : value;
  const misfit = pinned && findMisfit(parsed, pinned);
  if (!misfit) return withPins(parsed, pinned);
  const [path, , print] = misfit;
  const fault =
    print === undefined
      ? "has a default of another type than when this run was made. Start a new run."
      : "comes from a default that changes and cannot be stored. Give it as JSON, with .prefault(), and start a new run.";
  throw new Refusal("invalid", `Invalid ${paramsOf(dag)}: ${formatPath(["params", ...path])} ${fault}`);
}

/** The JSON to store; `undefined` stands for `{}`. With `strict`, a key that the schema would drop is refused. */
export function checkParams(dag: DagDefinition, value: unknown, { strict }: { strict: boolean }): string {
  const json = encodeJson(value, "The params value") ?? "{}";
  if (dag.params) checkJson(dag.params, json, paramsOf(dag), strict);
  // Only to refuse defaults that are too large or cannot be kept. The run's object fills them in.
  const filled = dag.spec.fillParams?.({ json });
  if (filled?.pinned) parseParams(dag, filled.json, filled.pinned);
  return json;
}

/** The event as its schema parses it. `subject` is what waits for it, such as 'task "approve"'. */
export function checkEvent(schema: z.ZodType | undefined, value: unknown, subject: string): string {
  const json = encodeJson(value, "The event") ?? "null";
  if (!schema) return json;
  return encodeJson(parseWith(schema, JSON.parse(json), `event for ${subject}`), "The event") ?? "null";
}

/** The JSON to store, which is the task's output. */
export const checkTaskEvent = ({ eventSchema, spec }: TaskDefinition, value: unknown): string =>
  checkEvent(eventSchema, value, `task "${spec.id}"`);
