import { type ReactNode, useContext, useId } from "react";
import { FormFaults, isAt } from "./faults.ts";

interface FieldProps {
  /** Its place in the request, by which the API's messages find it. */
  name: string;
  label: string;
  hint?: ReactNode;
  /** Shown while the form knows of no other. */
  fault?: string;
  children: (props: {
    id: string;
    name: string;
    "data-field": string;
    "aria-describedby": string;
    "aria-invalid": boolean;
  }) => ReactNode;
}

export function Field({ name, label, hint, fault, children }: FieldProps): ReactNode {
  const id = useId();
  const found = useContext(FormFaults)
    .filter((each) => isAt(each, name))
    .map(({ field, message }) => (field === name ? message : `${field}: ${message}`));
  const message = found.join("\n") || fault;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({
        id,
        name,
        "data-field": name,
        "aria-describedby": `${id}fault ${id}hint`,
        "aria-invalid": Boolean(message),
      })}
      <span id={`${id}fault`} className="fault small" hidden={!message}>
        {message}
      </span>
      <span id={`${id}hint`} className="muted small" hidden={!hint}>
        {hint}
      </span>
    </div>
  );
}

export function NoteField(): ReactNode {
  return (
    <Field name="note" label="Note" hint="Optional.">
      {(labelled) => <input {...labelled} />}
    </Field>
  );
}

/** Keeps the form from being sent while `read` throws, which would send the value that came before. */
export function readOrRefuse(control: { setCustomValidity: (message: string) => void }, read: () => void): void {
  try {
    read();
    control.setCustomValidity("");
  } catch (error) {
    control.setCustomValidity((error as Error).message);
  }
}

export function Check({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}): ReactNode {
  return (
    <label className="inline">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      {label}
    </label>
  );
}
