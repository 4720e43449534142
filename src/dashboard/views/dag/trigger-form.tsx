import { useNavigate } from "@tanstack/react-router";
import type { Dag } from "bide/client";
import { type ReactNode, useState } from "react";
import { DialogForm } from "../../actions/dialog.tsx";
import { useRequestId } from "../../actions/use-action.ts";
import { startRun } from "../../data/api.ts";
import { formatTime } from "../../format/time.ts";
import { Field, readOrRefuse } from "../../forms/field.tsx";
import { parseLabels } from "../../forms/labels.ts";
import { readText } from "../../forms/read-text.ts";
import { blankValue, ValueEditor } from "../../forms/value-editor.tsx";
import { Notice } from "../../ui/feedback.tsx";

export function TriggerForm({ dag, params: given }: { dag: Dag; params?: unknown }): ReactNode {
  const navigate = useNavigate();
  const randomId = `manual__${useRequestId()}`;
  const [params, setParams] = useState(given ?? blankValue(dag.paramsSchema));
  const [labels, setLabels] = useState<Record<string, string>>();
  const takesParams = dag.paramsSchema !== null || JSON.stringify(given ?? {}) !== "{}";

  async function trigger(form: FormData): Promise<string> {
    const runId = readText(form, "runId") ?? randomId;
    const { run, created } = await startRun(dag.dagId, {
      params,
      runId,
      labels,
      logicalDate: readText(form, "logicalDate"),
      runAt: readText(form, "runAt"),
    });
    // A run with this dialog's own id was started by an earlier press, whose reply was lost.
    if (!created && runId !== randomId)
      throw new Error(
        `Nothing was started: a run with this id has existed since ${formatTime(run.createdAt, "full")}.`,
      );
    await navigate({ to: "/dags/$dagId/runs/$runId", params: { dagId: dag.dagId, runId } });
    return run.waitingOn?.kind === "run_at" && run.runAt
      ? `Queued a run of ${dag.dagId} for ${formatTime(run.runAt, "full", dag.timezone)}.`
      : `Started a run of ${dag.dagId}.`;
  }

  return (
    <DialogForm title={`Trigger ${dag.dagId}`} submitLabel="Start run" onSubmit={trigger}>
      {dag.paused && <Notice tone="wait">This DAG is paused. The run stays queued until you unpause it.</Notice>}
      {takesParams && (
        <ValueEditor label="Params" path={["params"]} schema={dag.paramsSchema} value={params} onChange={setParams} />
      )}
      <div className="field-pair">
        <Field name="runId" label="Run id" hint="Random, if left blank.">
          {(labelled) => <input {...labelled} autoComplete="off" />}
        </Field>
        <Field name="labels" label="Labels" hint="Optional. One on each line.">
          {(labelled) => (
            <textarea
              {...labelled}
              className="text"
              placeholder="name:value"
              spellCheck={false}
              onChange={({ target }) => readOrRefuse(target, () => setLabels(parseLabels(target.value)))}
            />
          )}
        </Field>
        <Field name="runAt" label="Start at" hint={`In ${dag.timezone}. Now, if left blank.`}>
          {(labelled) => <input {...labelled} type="datetime-local" max="8999-12-31T23:59" />}
        </Field>
        <Field name="logicalDate" label="Logical date" hint={`In ${dag.timezone}. The start, if left blank.`}>
          {(labelled) => <input {...labelled} type="datetime-local" max="8999-12-31T23:59" />}
        </Field>
      </div>
    </DialogForm>
  );
}
