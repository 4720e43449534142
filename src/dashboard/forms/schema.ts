// Which control each property of a JSON Schema gets, and how a control's text becomes a value.
import { parseExactJson, parseExactNumber } from "../../engine/kernel/values/exact-numbers.ts";

export interface JsonSchema {
  $ref?: string;
  $defs?: Record<string, JsonSchema>;
  type?: string | string[];
  format?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  allOf?: JsonSchema[];
  additionalProperties?: JsonSchema | boolean;
}

/** A choice's text is the JSON of its value. */
export type Control = "text" | "number" | "choice" | "json";

export interface SchemaField {
  name: string;
  control: Control;
  schema: JsonSchema;
  required: boolean;
  choices: unknown[];
  /** What a blank control stands for: null if a value is needed and may be null, and otherwise no value. */
  blank: null | undefined;
}

/** Ends a chain of references that leads back to itself. */
const MAX_DEPTH = 8;

/** Follows references, and takes "or null" off. */
function unwrap(given: JsonSchema, root: JsonSchema, depth = 0): JsonSchema & { nullable?: boolean } {
  const { $ref, anyOf, allOf, ...own } = given;
  const types = [own.type ?? []].flat();
  if (types.length === 2 && types.includes("null"))
    return { ...own, type: types.find((type) => type !== "null"), nullable: true };
  const options = anyOf ?? allOf ?? [];
  const others = options.filter(({ type }) => type !== "null");
  const inner = $ref === undefined ? others.length === 1 && others[0] : root.$defs?.[$ref.replace("#/$defs/", "")];
  if (!inner || depth === MAX_DEPTH) return given;
  return { ...unwrap(inner, root, depth + 1), ...own, ...(others.length < options.length && { nullable: true }) };
}

function controlFor({ type }: JsonSchema): Control {
  if (type === "string") return "text";
  return type === "number" || type === "integer" ? "number" : "json";
}

export function schemaFields(root: JsonSchema | null | undefined): SchemaField[] {
  if (!root) return [];
  const parent = unwrap(root, root);
  return Object.entries(parent.properties ?? {}).map(([name, given]) => {
    const { nullable, ...schema } = unwrap(given, root);
    const listed = schema.enum ?? (schema.type === "boolean" ? [true, false] : []);
    const choices = nullable && listed.length > 0 ? [...new Set([...listed, null])] : listed;
    const required = (parent.required?.includes(name) ?? false) && schema.default === undefined;
    const control = choices.length > 0 ? "choice" : controlFor(schema);
    return { name, schema, required, choices, control, blank: required && nullable ? null : undefined };
  });
}

/** Whether keys that the schema does not name are kept. */
export const takesOtherKeys = (root: JsonSchema): boolean => Boolean(unwrap(root, root).additionalProperties);

/** A value of the wrong type is shown as JSON, where the difference can be seen. */
export function controlToShow({ control }: SchemaField, value: unknown): Control {
  if (value === undefined || value === null || control === "choice") return control;
  return typeof value === (control === "text" ? "string" : control) ? control : "json";
}

export function toText(control: Control, value: unknown): string {
  if (value === undefined || (value === null && (control === "text" || control === "number"))) return "";
  return control === "text" && typeof value === "string"
    ? value
    : JSON.stringify(value, null, control === "json" ? 2 : 0);
}

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** Undefined for a blank. Throws if the text is no value, or one that could not be sent exactly. */
export function fromText(control: Control, typed: string): unknown {
  const text = control === "text" ? typed : typed.trim();
  if (text === "") return undefined;
  if (control === "text") return text;
  if (control !== "number") return parseExactJson(text, "This is not valid JSON", "refuse");
  if (!DECIMAL.test(text)) throw new Error("This is not a number. Write it as 1234.5.");
  return parseExactNumber(text, "refuse");
}
