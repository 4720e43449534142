import { type ReactNode, useState } from "react";
import { formatPath } from "../../engine/kernel/values/json.ts";
import { controlToShow, type JsonSchema, type SchemaField, schemaFields, takesOtherKeys, toText } from "./schema.ts";
import { ValueControl } from "./value-control.tsx";

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** What the form stands for while every control is untouched. Defaults are left to the API, which computes them anew. */
export function blankValue(schema: JsonSchema | null | undefined): unknown {
  const fields = schemaFields(schema);
  if (fields.length === 0) return undefined;
  return Object.fromEntries(fields.filter(({ blank }) => blank === null).map(({ name }) => [name, null]));
}

function blankInWords({ schema, control, required, blank }: SchemaField, value: unknown): string | undefined {
  if (value === "") return "Empty text";
  if (value === null || blank === null) return "null";
  if (schema.default !== undefined)
    return `Default: ${toText(control, schema.default) || JSON.stringify(schema.default)}`;
  if (control === "choice") return required ? "Choose…" : "Not set";
  return schema.format;
}

function hintFor({ schema, control, required }: SchemaField): string {
  const optional = !required && schema.default === undefined;
  return [schema.description, control === "json" && "As JSON.", optional && "Optional."].filter(Boolean).join(" ");
}

interface ValueEditorProps {
  label: string;
  /** The value's place in the request's body. */
  path: string[];
  schema: JsonSchema | null | undefined;
  value: unknown;
  onChange: (value: unknown) => void;
}

function Properties({ path, schema, value, onChange }: ValueEditorProps): ReactNode {
  const values = new Map(Object.entries(value ?? {}));
  const fields = schemaFields(schema);
  const [otherKeys] = useState(() => [...values.keys()].filter((key) => !fields.some(({ name }) => name === key)));
  const property = (name: string, blank?: null) => ({
    name: formatPath([...path, name]),
    label: name,
    onChange(typed: unknown): void {
      const entries = [...new Map(values).set(name, typed === undefined ? blank : typed)];
      onChange(Object.fromEntries(entries.filter(([, each]) => each !== undefined)));
    },
  });
  return (
    <>
      {fields.map((field) => {
        const given = values.get(field.name);
        const initial = given === undefined ? field.schema.default : given;
        const control = controlToShow(field, initial);
        return (
          <ValueControl
            key={field.name}
            {...property(field.name, field.blank)}
            control={control}
            choices={field.choices}
            initial={initial}
            hint={hintFor({ ...field, control })}
            placeholder={blankInWords(field, given)}
          />
        );
      })}
      {otherKeys.map((name) => (
        <ValueControl
          key={name}
          {...property(name)}
          control="json"
          initial={values.get(name)}
          hint="As JSON. Left out, if blank."
          fault={values.has(name) && !takesOtherKeys(schema ?? {}) ? "The schema has no such key." : undefined}
        />
      ))}
    </>
  );
}

/** Two views of one value: a control for each property of an object, or its JSON. */
export function ValueEditor(props: ValueEditorProps): ReactNode {
  const { label, path, schema, value, onChange } = props;
  const hasFields = schemaFields(schema).length > 0;
  const fitsFields = hasFields && (value === undefined || isRecord(value));
  const [asJson, setAsJson] = useState(!fitsFields);
  return (
    <div className="stack">
      {asJson ? (
        <ValueControl
          name={formatPath(path)}
          label={`${label} as JSON`}
          control="json"
          initial={value}
          onChange={onChange}
        />
      ) : (
        <Properties {...props} />
      )}
      {hasFields && (
        <div>
          <button
            type="button"
            className="chip"
            disabled={!fitsFields}
            onClick={({ currentTarget }) => {
              // Text that is no value yet would be lost in the other view.
              const unreadable = currentTarget.closest(".stack")?.querySelector<HTMLInputElement>(":invalid");
              if (unreadable) unreadable.form?.requestSubmit();
              else setAsJson(!asJson);
            }}
          >
            {asJson ? "Edit as a form" : "Edit as JSON"}
          </button>
        </div>
      )}
    </div>
  );
}
