import { type ReactNode, useState } from "react";
import { Failure } from "../ui/feedback.tsx";
import { Field } from "./field.tsx";
import {
  controlName,
  fieldText,
  type JsonSchema,
  readValue,
  type SchemaField,
  schemaFields,
  WHOLE_VALUE,
} from "./read-form.ts";

function SchemaControl({ field, value }: { field: SchemaField; value: unknown }): ReactNode {
  const { control, schema, required } = field;
  const shared = {
    name: controlName(field),
    required,
    defaultValue: fieldText(field, value === undefined ? schema.default : value),
  };
  const hint = [
    schema.description,
    control === "json" && "As JSON.",
    !required && schema.default === undefined && "Optional.",
  ];
  return (
    <Field label={field.name} hint={hint.filter(Boolean).join(" ")}>
      {(labelled) => {
        if (control === "json")
          return (
            <textarea
              {...labelled}
              {...shared}
              rows={2}
              spellCheck={false}
              placeholder={schema.type === "array" ? "[]" : "{}"}
            />
          );
        if (control !== "choice")
          return (
            <input
              {...labelled}
              {...shared}
              type={control}
              step={schema.type === "number" ? "any" : undefined}
              placeholder={schema.format}
            />
          );
        return (
          <select {...labelled} {...shared}>
            {schema.default === undefined && <option value="">{required ? "Choose…" : "Not set"}</option>}
            {field.choices.map((choice) => (
              <option key={JSON.stringify(choice)} value={JSON.stringify(choice)}>
                {String(choice)}
              </option>
            ))}
          </select>
        );
      }}
    </Field>
  );
}

interface SchemaFieldsProps {
  label: string;
  schema: JsonSchema | null | undefined;
  initial?: unknown;
}

/** A control for each property of an object, or else one for JSON. Read it with `readValue`. */
export function SchemaFields({ label, schema, initial }: SchemaFieldsProps): ReactNode {
  const fields = schemaFields(schema);
  const [draft, setDraft] = useState({ asJson: fields.length === 0, value: initial });
  const [error, setError] = useState<Error | null>(null);

  function switchEditor(form: HTMLFormElement | null): void {
    try {
      setDraft({ asJson: !draft.asJson, value: readValue(new FormData(form ?? undefined), schema) });
      setError(null);
    } catch (cause) {
      setError(cause as Error);
    }
  }

  const values = new Map(Object.entries(draft.value ?? {}));
  return (
    <>
      {draft.asJson ? (
        <Field label={`${label} as JSON`}>
          {(labelled) => (
            <textarea
              {...labelled}
              name={WHOLE_VALUE}
              rows={6}
              spellCheck={false}
              defaultValue={JSON.stringify(draft.value, null, 2)}
            />
          )}
        </Field>
      ) : (
        fields.map((field) => <SchemaControl key={field.name} field={field} value={values.get(field.name)} />)
      )}
      <Failure error={error} />
      {fields.length > 0 && (
        <div>
          <button type="button" className="chip" onClick={(event) => switchEditor(event.currentTarget.form)}>
            {draft.asJson ? "Edit as a form" : "Edit as JSON"}
          </button>
        </div>
      )}
    </>
  );
}
