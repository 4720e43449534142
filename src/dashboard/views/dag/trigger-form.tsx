import { useNavigate } from "@tanstack/react-router";
import type { Dag } from "bide/client";
import type { ReactNode } from "react";
import { api } from "../../data/api.ts";
import { Field } from "../../forms/field.tsx";
import { localToIso, readText, readValue } from "../../forms/read-form.ts";
import { SchemaFields } from "../../forms/schema-fields.tsx";
import { DialogForm } from "../../ui/dialog.tsx";
import { Notice } from "../../ui/feedback.tsx";

export function TriggerForm({ dag, params }: { dag: Dag; params?: unknown }): ReactNode {
  const navigate = useNavigate();
  async function trigger(form: FormData): Promise<void> {
    const { dagId, runId } = await api.trigger(dag.dagId, {
      params: readValue(form, dag.paramsSchema),
      runId: readText(form, "runId"),
      logicalDate: localToIso(readText(form, "logicalDate")),
    });
    await navigate({ to: "/dags/$dagId/runs/$runId", params: { dagId, runId } });
  }
  return (
    <DialogForm title={`Trigger ${dag.dagId}`} submitLabel="Start run" onSubmit={trigger}>
      {dag.paused && <Notice tone="wait">This DAG is paused. The run stays queued until you unpause it.</Notice>}
      {dag.paramsSchema && <SchemaFields label="Params" schema={dag.paramsSchema} initial={params} />}
      <div className="field-pair">
        <Field label="Run id" hint="Random, if left blank.">
          {(labelled) => <input {...labelled} name="runId" autoComplete="off" />}
        </Field>
        <Field label="Logical date" hint="In your time zone. Now, if left blank.">
          {(labelled) => <input {...labelled} name="logicalDate" type="datetime-local" />}
        </Field>
      </div>
    </DialogForm>
  );
}
