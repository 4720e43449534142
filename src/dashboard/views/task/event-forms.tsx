import type { DagTask, Run, TaskInstance } from "bide/client";
import { type ReactNode, useState } from "react";
import { isRunFinished, isTaskFinished } from "../../../contract/states.ts";
import { DialogForm } from "../../actions/dialog.tsx";
import { api } from "../../data/api.ts";
import { instanceName } from "../../format/words.ts";
import { blankValue, ValueEditor } from "../../forms/value-editor.tsx";
import { Notice } from "../../ui/feedback.tsx";

interface Subject {
  run: Run;
  instance: TaskInstance;
}

export function whyNoEvent({ run, instance: { state, sentBy } }: Subject): string | undefined {
  if (sentBy !== null) return `This has already been answered, by ${sentBy}.`;
  if (isTaskFinished(state) || isRunFinished(run.state)) return "This task no longer waits for an event.";
  return undefined;
}

export function EventForm({
  run,
  instance,
  schema,
  step,
}: Subject & { schema?: DagTask["eventSchema"]; step?: string }): ReactNode {
  const [value, setValue] = useState(blankValue(schema));
  const obstacle = whyNoEvent({ run, instance });
  const name = step === undefined ? instance.taskId : `the step "${step}" of ${instanceName(instance)}`;
  async function send(): Promise<string> {
    const query = step === undefined ? undefined : { step, mapIndex: instance.mapIndex };
    const { created } = await api.sendEvent(run.dagId, run.runId, instance.taskId, value ?? null, query);
    return created ? `Sent the event for ${name}.` : "The same event had already been sent.";
  }
  return (
    <DialogForm
      title={`Send the event for ${name}`}
      submitLabel="Send"
      disabled={obstacle !== undefined}
      onSubmit={send}
    >
      <p className="muted">
        The value becomes the {step === undefined ? "task's output" : "step's result"}, and you are recorded as its
        sender.
      </p>
      <ValueEditor label="Value" path={[]} schema={schema} value={value} onChange={setValue} />
      {obstacle && <Notice tone="wait">{obstacle}</Notice>}
    </DialogForm>
  );
}

/** Keeps to the step that it was opened for: the task may go on to wait for another, which this value is not meant for. */
export function StepEventForm({ step: current, ...subject }: Subject & { step: string | undefined }): ReactNode {
  const [step] = useState(current);
  return <EventForm {...subject} step={step} />;
}
