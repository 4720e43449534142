import { type ChangeEvent, type ReactNode, useState } from "react";
import { Field, readOrRefuse } from "./field.tsx";
import { type Control, fromText, toText } from "./schema.ts";

interface ValueControlProps {
  name: string;
  label: string;
  hint?: string;
  fault?: string;
  control: Control;
  choices?: unknown[];
  /** Says what a blank stands for. */
  placeholder?: string;
  initial: unknown;
  onChange: (value: unknown) => void;
}

const choiceLabel = (choice: unknown): string =>
  typeof choice === "string" && choice ? choice : JSON.stringify(choice);

/** Speaks only when it is edited, so what a control cannot show, such as a carriage return, is not lost by showing it. */
export function ValueControl({
  name,
  label,
  hint,
  fault,
  placeholder,
  onChange,
  ...given
}: ValueControlProps): ReactNode {
  const [{ control, initial, choices = [] }] = useState(given);
  const defaultValue = toText(control, initial);

  function read({ target }: ChangeEvent<HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement>): void {
    readOrRefuse(target, () => onChange(fromText(control, target.value)));
  }

  const options = new Map(choices.map((choice) => [JSON.stringify(choice), choiceLabel(choice)]));
  if (defaultValue !== "" && !options.has(defaultValue)) options.set(defaultValue, `${defaultValue} (not a choice)`);
  return (
    <Field name={name} label={label} hint={hint} fault={fault}>
      {(labelled) => {
        const shared = { ...labelled, defaultValue, onChange: read };
        if (control === "choice")
          return (
            <select {...shared}>
              <option value="">{placeholder}</option>
              {[...options].map(([json, text]) => (
                <option key={json} value={json}>
                  {text}
                </option>
              ))}
            </select>
          );
        // A number control would round what is typed, and a one-line control would drop line breaks.
        if (control === "number") return <input {...shared} placeholder={placeholder} autoComplete="off" />;
        return <textarea {...shared} className={control} placeholder={placeholder} spellCheck={false} />;
      }}
    </Field>
  );
}
