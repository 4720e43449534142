// From a form's text to JSON. The server checks the result against the real schema.
import { parseExactJson, parseExactNumber } from "../../engine/kernel/values/exact-numbers.ts";

export interface JsonSchema {
  $ref?: string;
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

export interface SchemaField {
  name: string;
  /** A choice's text is the JSON of its value. */
  control: "text" | "number" | "choice" | "json";
  schema: JsonSchema;
  required: boolean;
  choices: unknown[];
}

/** The form control that holds the whole value as JSON. */
export const WHOLE_VALUE = "json";
export const controlName = (field: SchemaField): string => `field:${field.name}`;

function controlFor({ type }: JsonSchema): SchemaField["control"] {
  if (type === "string") return "text";
  return type === "number" || type === "integer" ? "number" : "json";
}

export function schemaFields(parent: JsonSchema | null | undefined): SchemaField[] {
  return Object.entries(parent?.properties ?? {}).map(([name, schema]) => {
    const choices = schema.enum ?? (schema.type === "boolean" ? [true, false] : []);
    const required = (parent?.required?.includes(name) ?? false) && schema.default === undefined;
    return { name, schema, required, choices, control: choices.length > 0 ? "choice" : controlFor(schema) };
  });
}

export function fieldText({ control }: SchemaField, value: unknown): string {
  if (value === undefined) return "";
  return control === "text" && typeof value === "string" ? value : JSON.stringify(value);
}

function rawText(form: FormData, name: string): string {
  const value = form.get(name);
  return typeof value === "string" ? value : "";
}

/** Undefined if the control was left blank. */
export const readText = (form: FormData, name: string): string | undefined => rawText(form, name).trim() || undefined;

/** A `datetime-local` control speaks the viewer's zone; the API wants UTC. */
export const localToIso = (text: string | undefined): string | undefined =>
  text ? new Date(text).toISOString() : undefined;

function readJson(form: FormData, name: string, label: string): unknown {
  const text = readText(form, name);
  return text === undefined ? undefined : parseExactJson(text, `${label} is not valid JSON`, "refuse");
}

function readField(form: FormData, field: SchemaField): unknown {
  const name = controlName(field);
  if (field.control === "json" || field.control === "choice") return readJson(form, name, `"${field.name}"`);
  const text = rawText(form, name);
  if (text === "") return undefined;
  return field.control === "number" ? parseExactNumber(text, "refuse") : text;
}

/** A blank field is left out, so that its default applies. */
export function readValue(form: FormData, schema: JsonSchema | null | undefined): unknown {
  if (form.has(WHOLE_VALUE)) return readJson(form, WHOLE_VALUE, "The text");
  const entries = schemaFields(schema).map((field) => [field.name, readField(form, field)] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
