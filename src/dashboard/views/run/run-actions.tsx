import { useNavigate } from "@tanstack/react-router";
import type { Run } from "bide/client";
import { Play, RotateCcw, Square, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { isRunFinished } from "../../../contract/states.ts";
import { api, SLOW_POLL_MS } from "../../data/api.ts";
import { useDag } from "../../data/queries.ts";
import { useIsOperator } from "../../data/session.ts";
import { Field } from "../../forms/field.tsx";
import { readText } from "../../forms/read-form.ts";
import { DialogButton, DialogForm } from "../../ui/dialog.tsx";
import { TriggerForm } from "../dag/trigger-form.tsx";
import { ClearForm } from "./clear-form.tsx";

function TriggerAgain({ run }: { run: Run }): ReactNode {
  const dag = useDag(run.dagId, SLOW_POLL_MS).data;
  return (
    dag &&
    !dag.removed && (
      <DialogButton label="Trigger again" icon={<Play />}>
        <TriggerForm dag={dag} params={run.params} />
      </DialogButton>
    )
  );
}

export function RunActions({ run }: { run: Run }): ReactNode {
  const { dagId, runId } = run;
  const navigate = useNavigate();
  if (!useIsOperator()) return null;
  async function remove(): Promise<void> {
    await api.deleteRun(dagId, runId);
    await navigate({ to: "/dags/$dagId", params: { dagId } });
  }
  return (
    <>
      <TriggerAgain run={run} />
      {run.state !== "queued" && (
        <DialogButton label="Clear run" icon={<RotateCcw />}>
          <ClearForm run={run} />
        </DialogButton>
      )}
      {isRunFinished(run.state) ? (
        // Keyed, so that a dialog opened to cancel never turns into one that deletes.
        <DialogButton key="delete" label="Delete" icon={<Trash2 />}>
          <DialogForm title="Delete this run?" submitLabel="Delete run" danger onSubmit={remove}>
            <p>Its tries, outputs and logs are removed for good.</p>
          </DialogForm>
        </DialogButton>
      ) : (
        <DialogButton key="cancel" label="Cancel" icon={<Square />}>
          <DialogForm
            title="Cancel this run?"
            submitLabel="Cancel run"
            danger
            onSubmit={(form) => api.cancelRun(dagId, runId, { note: readText(form, "note") })}
          >
            <p>Tasks that are running are told to stop, and the others do not start.</p>
            <Field label="Note" hint="Optional.">
              {(labelled) => <input {...labelled} name="note" />}
            </Field>
          </DialogForm>
        </DialogButton>
      )}
    </>
  );
}
