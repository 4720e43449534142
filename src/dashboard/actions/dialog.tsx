import type { Fault } from "bide/client";
import { createContext, type ReactNode, useContext, useEffect, useId, useRef, useState } from "react";
import { allHaveFields, apiFaults, browserFaults, focusFirst, FormFaults, isAt } from "../forms/faults.ts";
import { Failure } from "../ui/feedback.tsx";
import { ActionButton, keepFocus } from "./action-button.tsx";
import { useAction } from "./use-action.ts";

const CloseDialog = createContext<() => void>(() => {});

interface DialogButtonProps {
  label: string;
  icon?: ReactNode;
  primary?: boolean;
  /** False hides the button. An open dialog stays, so that it does not vanish from under someone's hands. */
  offered?: boolean;
  /** A DialogForm. It is mounted only while the dialog is open. */
  children: ReactNode;
}

export function DialogButton({ label, icon, primary, offered = true, children }: DialogButtonProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      {(offered || open) && (
        <ActionButton
          className={primary ? "button primary" : "button"}
          aria-haspopup="dialog"
          onClick={() => setOpen(true)}
        >
          {icon}
          {label}
        </ActionButton>
      )}
      {open && <CloseDialog value={() => setOpen(false)}>{children}</CloseDialog>}
    </>
  );
}

interface DialogFormProps {
  title: string;
  submitLabel: string;
  danger?: boolean;
  disabled?: boolean;
  /** Answers with a sentence that says what happened. The dialog closes then, and shows the cause if this fails. */
  onSubmit: (form: FormData) => Promise<string>;
  children: ReactNode;
}

export function DialogForm({ title, submitLabel, danger, disabled, onSubmit, children }: DialogFormProps): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  const titleId = useId();
  const action = useAction();
  const [faults, setFaults] = useState<Fault[]>([]);
  const [error, setError] = useState<Error | null>(null);
  // Closing through the element, not by unmounting it, gives the focus back to the button.
  const close = (): void => form.current?.closest("dialog")?.close();
  useEffect(() => {
    form.current?.closest("dialog")?.showModal();
  }, []);

  function show(found: Fault[], cause: Error | null): boolean {
    setFaults(found);
    setError(allHaveFields(form.current, found) ? null : cause);
    focusFirst(form.current, found);
    return form.current !== null;
  }

  function submit(element: HTMLFormElement): void {
    const found = browserFaults(element);
    show(found, null);
    if (found.length > 0 || disabled) return;
    action.run(
      async () => {
        const outcome = await onSubmit(new FormData(element));
        close();
        return outcome;
      },
      (cause) => show(apiFaults(cause), cause),
    );
  }

  return (
    <dialog ref={keepFocus} aria-labelledby={titleId} onClose={useContext(CloseDialog)}>
      <form
        ref={form}
        className="stack"
        noValidate
        onChange={({ target }) => setFaults(faults.filter((fault) => !isAt(fault, target.dataset.field)))}
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <h2 id={titleId}>{title}</h2>
        <FormFaults value={faults}>{children}</FormFaults>
        <footer className="stack tight">
          <Failure error={error} />
          <div className="row">
            <button type="button" className="button" onClick={close}>
              Close
            </button>
            <ActionButton
              className={danger ? "button danger" : "button primary"}
              disabled={disabled || action.isPending}
            >
              {submitLabel}
            </ActionButton>
          </div>
        </footer>
      </form>
    </dialog>
  );
}
