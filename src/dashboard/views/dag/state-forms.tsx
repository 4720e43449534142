// Each change names the version that the person has seen, so the API refuses one that would overwrite any other.
import type { StateEntry } from "bide/client";
import { type ReactNode, useState } from "react";
import { limits } from "../../../contract/limits.ts";
import { DialogForm } from "../../actions/dialog.tsx";
import { usePreview } from "../../actions/use-preview.ts";
import { api, isConflict, isGone } from "../../data/api.ts";
import { Check, Field } from "../../forms/field.tsx";
import { ValueControl } from "../../forms/value-control.tsx";
import { Notice } from "../../ui/feedback.tsx";
import { Json } from "../../ui/json.tsx";
import { Relative } from "../../ui/time.tsx";

/** Stands for a key that is not there. */
const ABSENT = 0;

const onConflict =
  (message: string) =>
  (cause: unknown): never => {
    throw isConflict(cause) ? new Error(message, { cause }) : cause;
  };

interface Subject {
  dagId: string;
  entry: StateEntry;
}

interface Seen {
  ifVersion: number;
  /** The key has changed, and the person has not yet agreed to go on. */
  isBehind: boolean;
  isDeleted: boolean;
  notice: ReactNode;
}

/** Follows the key while its dialog is open. Agreeing to one change does not cover the next. */
function useSeenVersion({ dagId, entry }: Subject, consent: string): Seen {
  const [opened] = useState(entry.version);
  const [ifVersion, setVersion] = useState(opened);
  const { data: now } = usePreview(["state", dagId, entry.key], () =>
    api.getState(dagId, entry.key).catch((error: unknown) => (isGone(error) ? null : Promise.reject(error as Error))),
  );
  const current = now === undefined ? opened : (now?.version ?? ABSENT);
  const notice = current !== opened && (
    <div role="status">
      <Notice tone="wait">
        <div className="stack tight">
          {now ? (
            <>
              <p>
                <strong>This key has changed.</strong> It was set <Relative at={now.updatedAt} /> by {now.updatedBy}:
              </p>
              <Json value={now.value} />
            </>
          ) : (
            <strong>This key has been deleted.</strong>
          )}
          <Check
            label={consent}
            checked={ifVersion === current}
            onChange={(agreed) => setVersion(agreed ? current : opened)}
          />
        </div>
      </Notice>
    </div>
  );
  return { ifVersion, isBehind: ifVersion !== current, isDeleted: now === null, notice };
}

const valueControl = { name: "value", label: "Value as JSON", control: "json" } as const;

export function EditStateForm(subject: Subject): ReactNode {
  const { dagId, entry } = subject;
  const [value, setValue] = useState(entry.value);
  const { ifVersion, isBehind, notice } = useSeenVersion(subject, "Save mine all the same");
  async function save(): Promise<string> {
    await api
      .setState(dagId, entry.key, value, { ifVersion })
      .catch(onConflict("Nothing was saved: the key had changed."));
    return `Saved ${entry.key}.`;
  }
  return (
    <DialogForm title={`Edit ${entry.key}`} submitLabel="Save" disabled={isBehind} onSubmit={save}>
      <p className="muted">
        A task that has already read this key fails if it then sets it, and its next try starts over.
      </p>
      <ValueControl {...valueControl} initial={value} onChange={setValue} />
      {notice}
    </DialogForm>
  );
}

export function DeleteStateForm(subject: Subject): ReactNode {
  const { dagId, entry } = subject;
  const { ifVersion, isBehind, isDeleted, notice } = useSeenVersion(subject, "Delete it all the same");
  async function remove(): Promise<string> {
    await api
      .deleteState(dagId, entry.key, { ifVersion })
      .catch(onConflict("Nothing was deleted: the key had changed."));
    return `Deleted ${entry.key}.`;
  }
  return (
    <DialogForm
      title={`Delete ${entry.key}?`}
      submitLabel="Delete key"
      danger
      disabled={isBehind || isDeleted}
      onSubmit={remove}
    >
      <p>Its value is removed for good. A task that reads it then gets none, as on its first run.</p>
      {isDeleted ? <Notice tone="wait">This key has already been deleted.</Notice> : notice}
    </DialogForm>
  );
}

export function AddStateForm({ dagId }: { dagId: string }): ReactNode {
  const [key, setKey] = useState("");
  const [value, setValue] = useState<unknown>();
  async function add(): Promise<string> {
    await api
      .setState(dagId, key, value, { ifVersion: ABSENT })
      .catch(onConflict("Nothing was added: this key exists. Edit it in the list."));
    return `Added ${key}.`;
  }
  return (
    <DialogForm title={`Add a key to ${dagId}`} submitLabel="Add" onSubmit={add}>
      <Field name="key" label="Key">
        {(labelled) => (
          <input
            {...labelled}
            required
            maxLength={limits.keyLength}
            autoComplete="off"
            onChange={({ target }) => setKey(target.value)}
          />
        )}
      </Field>
      <ValueControl {...valueControl} initial={value} onChange={setValue} />
    </DialogForm>
  );
}
