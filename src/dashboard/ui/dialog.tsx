import { createContext, type ReactNode, useContext, useEffect, useId, useRef, useState } from "react";
import { useAction } from "../data/use-action.ts";
import { Failure } from "./feedback.tsx";

const CloseDialog = createContext<() => void>(() => {});

interface DialogButtonProps {
  label: string;
  icon?: ReactNode;
  primary?: boolean;
  /** A DialogForm. It is mounted only while the dialog is open. */
  children: ReactNode;
}

export function DialogButton({ label, icon, primary, children }: DialogButtonProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button className={primary ? "button primary" : "button"} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {icon}
        {label}
      </button>
      {open && <CloseDialog value={() => setOpen(false)}>{children}</CloseDialog>}
    </>
  );
}

interface DialogFormProps {
  title: string;
  submitLabel: string;
  danger?: boolean;
  disabled?: boolean;
  /** The dialog closes when this succeeds, and shows the cause when it fails. */
  onSubmit: (form: FormData) => Promise<unknown>;
  children: ReactNode;
}

export function DialogForm({ title, submitLabel, danger, disabled, onSubmit, children }: DialogFormProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const action = useAction(onSubmit);
  // Closing through the element, not by unmounting it, gives the focus back to the button.
  const close = (): void => dialog.current?.close();
  useEffect(() => {
    dialog.current?.showModal();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={useContext(CloseDialog)}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          action.mutate(new FormData(event.currentTarget), { onSuccess: close });
        }}
      >
        <h2 id={titleId}>{title}</h2>
        {children}
        <Failure error={action.error} />
        <footer className="row">
          <button type="button" className="button" onClick={close}>
            Close
          </button>
          <button className={danger ? "button danger" : "button primary"} disabled={disabled || action.isPending}>
            {submitLabel}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
