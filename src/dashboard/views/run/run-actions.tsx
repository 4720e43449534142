import { useNavigate } from "@tanstack/react-router";
import type { Run } from "bide/client";
import { Play, RotateCcw, Square, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { isRunFinished } from "../../../contract/states.ts";
import { api, queries, SLOW_POLL_MS } from "../../data/api.ts";
import { useDag } from "../../data/queries.ts";
import { useIsOperator } from "../../data/session.ts";
import { NoteField } from "../../forms/field.tsx";
import { readText } from "../../forms/read-text.ts";
import { DialogButton, DialogForm } from "../../actions/dialog.tsx";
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
  async function remove(): Promise<string> {
    await api.deleteRun(dagId, runId);
    await navigate({ to: "/dags/$dagId", params: { dagId } });
    queries.removeQueries({ queryKey: ["run", dagId, runId] });
    return `Deleted the run ${runId}.`;
  }
  async function cancel(form: FormData): Promise<string> {
    const { state } = await api.cancelRun(dagId, runId, { note: readText(form, "note") });
    return `Cancelled the run ${runId}.${isRunFinished(state) ? "" : " It ends once its teardowns have run."}`;
  }
  const isFinished = isRunFinished(run.state);
  return (
    <>
      <TriggerAgain run={run} />
      <DialogButton label="Clear run" icon={<RotateCcw />} offered={run.state !== "queued"}>
        <ClearForm run={run} />
      </DialogButton>
      <DialogButton label="Cancel" icon={<Square />} offered={!isFinished}>
        <DialogForm title="Cancel this run?" submitLabel="Cancel run" danger disabled={isFinished} onSubmit={cancel}>
          <p>
            {isFinished
              ? `It has now ended: ${run.state}.`
              : "Tasks that are running are told to stop, and the others do not start. Runs that they have called are cancelled too. Teardowns still run."}
          </p>
          <NoteField />
        </DialogForm>
      </DialogButton>
      <DialogButton label="Delete" icon={<Trash2 />} offered={isFinished}>
        <DialogForm title="Delete this run?" submitLabel="Delete run" danger onSubmit={remove}>
          <p>Its tries, outputs and logs are removed for good.</p>
        </DialogForm>
      </DialogButton>
    </>
  );
}
