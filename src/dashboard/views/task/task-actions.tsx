import type { DagTask, MarkRequest, Run, TaskInstance } from "bide/client";
import { Flag, RotateCcw, Send } from "lucide-react";
import type { ReactNode } from "react";
import { isRunFinished, isTaskFinished } from "../../../contract/states.ts";
import { api } from "../../data/api.ts";
import { useIsOperator } from "../../data/session.ts";
import { looks } from "../../format/states.ts";
import { instanceName } from "../../format/words.ts";
import { Field } from "../../forms/field.tsx";
import { readText, readValue } from "../../forms/read-form.ts";
import { SchemaFields } from "../../forms/schema-fields.tsx";
import { DialogButton, DialogForm } from "../../ui/dialog.tsx";
import { ClearForm } from "../run/clear-form.tsx";

const marks = ["success", "failed", "skipped"] as const;

function MarkForm({ run, instance }: { run: Run; instance: TaskInstance }): ReactNode {
  const mark = (form: FormData): Promise<unknown> =>
    api.markTask(run.dagId, run.runId, instance.taskId, {
      state: readText(form, "state") as MarkRequest["state"],
      mapIndex: instance.mapIndex,
      note: readText(form, "note"),
    });
  return (
    <DialogForm title={`Mark ${instanceName(instance)}`} submitLabel="Mark" onSubmit={mark}>
      <p className="muted">
        The task ends in this state without running, and what follows it goes by its trigger rule.
      </p>
      <Field label="State">
        {(labelled) => (
          <select {...labelled} name="state">
            {marks.map(
              (state) =>
                state !== instance.state && (
                  <option key={state} value={state}>
                    {looks[state].label}
                  </option>
                ),
            )}
          </select>
        )}
      </Field>
      <Field label="Note" hint="Optional.">
        {(labelled) => <input {...labelled} name="note" />}
      </Field>
    </DialogForm>
  );
}

function EventForm({ run, task: { taskId, eventSchema } }: { run: Run; task: DagTask }): ReactNode {
  const send = async (form: FormData): Promise<unknown> =>
    api.sendEvent(run.dagId, run.runId, taskId, readValue(form, eventSchema) ?? null);
  return (
    <DialogForm title={`Send the event for ${taskId}`} submitLabel="Send" onSubmit={send}>
      <p className="muted">The value becomes the task's output, and you are recorded as its sender.</p>
      <SchemaFields label="Value" schema={eventSchema} />
    </DialogForm>
  );
}

export function TaskActions({
  run,
  instance,
  task,
}: {
  run: Run;
  instance: TaskInstance;
  task: DagTask | undefined;
}): ReactNode {
  if (!useIsOperator()) return null;
  const awaitsEvent = task?.kind === "event" && !isTaskFinished(instance.state) && !isRunFinished(run.state);
  return (
    <div className="row">
      {awaitsEvent && (
        <DialogButton label="Send event" icon={<Send />} primary>
          <EventForm run={run} task={task} />
        </DialogButton>
      )}
      {instance.state !== "pending" && (
        <DialogButton label="Clear task" icon={<RotateCcw />}>
          <ClearForm run={run} instance={instance} />
        </DialogButton>
      )}
      {run.state !== "queued" && (
        <DialogButton label="Mark as…" icon={<Flag />}>
          <MarkForm run={run} instance={instance} />
        </DialogButton>
      )}
    </div>
  );
}
