import type { DagTask, MarkRequest, Run, TaskInstance } from "bide/client";
import { Flag, RotateCcw, Send } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isRunFinished, isTaskFinished } from "../../../contract/states.ts";
import { DialogButton, DialogForm } from "../../actions/dialog.tsx";
import { api } from "../../data/api.ts";
import { useIsOperator } from "../../data/session.ts";
import { looks } from "../../format/states.ts";
import { instanceName } from "../../format/words.ts";
import { Field, NoteField } from "../../forms/field.tsx";
import { readText } from "../../forms/read-text.ts";
import { ValueControl } from "../../forms/value-control.tsx";
import { blankValue, ValueEditor } from "../../forms/value-editor.tsx";
import { Notice } from "../../ui/feedback.tsx";
import { ClearForm } from "../run/clear-form.tsx";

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

function whyNoEvent({ run, instance: { state, sentBy } }: Subject): string | undefined {
  if (sentBy !== null) return `This has already been answered, by ${sentBy}.`;
  if (isTaskFinished(state) || isRunFinished(run.state)) return "This task no longer waits for an event.";
  return undefined;
}

function EventForm(subject: Subject): ReactNode {
  const { run, instance, task } = subject;
  const [value, setValue] = useState(blankValue(task?.eventSchema));
  const obstacle = whyNoEvent(subject);
  async function send(): Promise<string> {
    const { created } = await api.sendEvent(run.dagId, run.runId, instance.taskId, value ?? null);
    return created ? `Sent the event for ${instance.taskId}.` : "The same event had already been sent.";
  }
  return (
    <DialogForm
      title={`Send the event for ${instance.taskId}`}
      submitLabel="Send"
      disabled={obstacle !== undefined}
      onSubmit={send}
    >
      <p className="muted">The value becomes the task's output, and you are recorded as its sender.</p>
      <ValueEditor label="Value" path={[]} schema={task?.eventSchema} value={value} onChange={setValue} />
      {obstacle && <Notice tone="wait">{obstacle}</Notice>}
    </DialogForm>
  );
}

export function TaskActions(subject: Subject): ReactNode {
  const { run, instance, task } = subject;
  if (!useIsOperator()) return null;
  return (
    <div className="row">
      <DialogButton label="Send event" icon={<Send />} primary offered={task?.kind === "event" && !whyNoEvent(subject)}>
        <EventForm {...subject} />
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
