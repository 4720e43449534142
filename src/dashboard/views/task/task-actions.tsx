import type { DagTask, MarkRequest, Run, TaskInstance } from "bide/client";
import { Flag, RotateCcw, Send } from "lucide-react";
import { type ReactNode, useState } from "react";
import { DialogButton, DialogForm } from "../../actions/dialog.tsx";
import { api } from "../../data/api.ts";
import { useIsOperator } from "../../data/session.ts";
import { looks } from "../../format/states.ts";
import { instanceName } from "../../format/words.ts";
import { Field, NoteField } from "../../forms/field.tsx";
import { readText } from "../../forms/read-text.ts";
import { ValueControl } from "../../forms/value-control.tsx";
import { ClearForm } from "../run/clear-form.tsx";
import { EventForm, StepEventForm, whyNoEvent } from "./event-forms.tsx";

interface Subject {
  run: Run;
  instance: TaskInstance;
  task: DagTask | undefined;
}

const marks = ["success", "failed", "skipped"] as const;

function MarkForm({ run, instance }: Omit<Subject, "task">): ReactNode {
  const [state, setState] = useState<MarkRequest["state"]>(instance.state === "success" ? "failed" : "success");
  const [output, setOutput] = useState<unknown>();
  async function mark(form: FormData): Promise<string> {
    await api.markTask(run.dagId, run.runId, instance.taskId, {
      state,
      mapIndex: instance.mapIndex,
      output: state === "success" ? output : undefined,
      note: readText(form, "note"),
    });
    return `Marked ${instanceName(instance)} as ${state}.`;
  }
  return (
    <DialogForm title={`Mark ${instanceName(instance)}`} submitLabel="Mark" onSubmit={mark}>
      <p className="muted">
        The task ends in this state without running, and what follows it goes by its trigger rule.
      </p>
      <Field name="state" label="State">
        {(labelled) => (
          <select {...labelled} value={state} onChange={(event) => setState(event.target.value as typeof state)}>
            {marks.map((value) => (
              <option key={value} value={value}>
                {looks[value].label}
              </option>
            ))}
          </select>
        )}
      </Field>
      {state === "success" && (
        <ValueControl
          name="output"
          label="Output as JSON"
          hint="What the tasks that read it get. If it is left with none, they fail."
          control="json"
          initial={output}
          onChange={setOutput}
        />
      )}
      <NoteField />
    </DialogForm>
  );
}

export function TaskActions(subject: Subject): ReactNode {
  const { run, instance, task } = subject;
  if (!useIsOperator()) return null;
  // A mapped task only shows the wait of one of its items.
  const step = instance.waitingOn?.kind === "event" && !instance.itemCounts ? instance.waitingOn.step : undefined;
  return (
    <div className="row">
      <DialogButton
        label="Send event"
        icon={<Send />}
        primary
        offered={(task?.kind === "event" || step !== undefined) && !whyNoEvent(subject)}
      >
        {task?.kind === "event" ? (
          <EventForm run={run} instance={instance} schema={task.eventSchema} />
        ) : (
          <StepEventForm run={run} instance={instance} step={step} />
        )}
      </DialogButton>
      <DialogButton label="Clear task" icon={<RotateCcw />} offered={instance.state !== "pending"}>
        <ClearForm run={run} instance={instance} />
      </DialogButton>
      <DialogButton label="Mark as…" icon={<Flag />} offered={run.state !== "queued"}>
        <MarkForm run={run} instance={instance} />
      </DialogButton>
    </div>
  );
}
