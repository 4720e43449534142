// What is wrong with a form, by field. A control's `data-field` is its place in the request, as the API names it.
import { type Fault, ProblemError } from "bide/client";
import { createContext } from "react";

export const FormFaults = createContext<Fault[]>([]);

type FormControl = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

/** Whether the fault is in this field's value, or in a part of it. */
export const isAt = ({ field }: Fault, name: string | undefined): boolean =>
  name !== undefined && (name === "" || field === name || field.startsWith(`${name}.`) || field.startsWith(`${name}[`));

const controlsOf = (form: HTMLFormElement | null): FormControl[] => [
  ...(form?.querySelectorAll<FormControl>("[data-field]") ?? []),
];

/** What only the browser can know, such as a date that is half typed and would be sent as none. */
export const browserFaults = (form: HTMLFormElement | null): Fault[] =>
  controlsOf(form)
    .filter(({ validity }) => !validity.valid)
    .map(({ dataset, validationMessage }) => ({ field: dataset.field ?? "", message: validationMessage }));

export const apiFaults = (error: unknown): Fault[] => (error instanceof ProblemError && error.problem.errors) || [];

/** Whether the fields can say all that is wrong. */
export const allHaveFields = (form: HTMLFormElement | null, faults: Fault[]): boolean =>
  faults.length > 0 && faults.every((fault) => controlsOf(form).some(({ dataset }) => isAt(fault, dataset.field)));

export function focusFirst(form: HTMLFormElement | null, faults: Fault[]): void {
  controlsOf(form)
    .find(({ dataset }) => faults.some((fault) => isAt(fault, dataset.field)))
    ?.focus();
}
