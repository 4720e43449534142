import type { Circuit } from "bide/client";
import { History, RotateCcw, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../../data/api.ts";
import { type CircuitAddress, circuitAddress } from "../../data/queries.ts";
import { useIsOperator } from "../../data/session.ts";
import { useAction } from "../../data/use-action.ts";
import { plural } from "../../format/words.ts";
import { Field } from "../../forms/field.tsx";
import { readText } from "../../forms/read-form.ts";
import { DialogButton, DialogForm } from "../../ui/dialog.tsx";
import { Failure } from "../../ui/feedback.tsx";

/** One request replays only so much, so this asks until nothing is left, and says what happened. */
async function replayAll({ dagId, taskId, key }: CircuitAddress): Promise<string> {
  const runs = new Set<string>();
  let instances = 0;
  for (let more = true; more;) {
    const replay = await api.replayCircuit(dagId, taskId, { key });
    for (const run of replay.runs) runs.add(`${run.dagId}/${run.runId}`);
    instances += replay.instances;
    more = replay.more;
  }
  return instances === 0
    ? "Nothing was left to replay."
    : `Replayed ${plural(instances, "task")} in ${plural(runs.size, "run")}.`;
}

export function CircuitActions({ circuit }: { circuit: Circuit }): ReactNode {
  const address = circuitAddress(circuit);
  const { dagId, taskId, key } = address;
  const reset = useAction(() => api.resetCircuit(dagId, taskId, { key }));
  const replay = useAction(() => replayAll(address));
  if (!useIsOperator()) return null;
  const closed = circuit.state === "closed";
  const open = (form: FormData): Promise<Circuit> =>
    api.openCircuit(dagId, taskId, { key, reason: readText(form, "reason"), duration: readText(form, "duration") });
  return (
    <>
      <div className="row">
        {(!closed || circuit.failureCount > 0) && (
          <button
            className={closed ? "button" : "button primary"}
            disabled={reset.isPending}
            onClick={() => reset.mutate()}
          >
            <RotateCcw />
            Reset
          </button>
        )}
        {circuit.state !== "open" && (
          <DialogButton label="Open" icon={<Unplug />}>
            <DialogForm title="Open this circuit" submitLabel="Open circuit" danger onSubmit={open}>
              <p className="muted">While it is open, the task's code is not called.</p>
              <Field label="Reason" hint="Optional.">
                {(labelled) => <input {...labelled} name="reason" />}
              </Field>
              <Field label="For how long" hint="Such as 30m or 2h. Until it is reset, if left blank.">
                {(labelled) => <input {...labelled} name="duration" />}
              </Field>
            </DialogForm>
          </DialogButton>
        )}
        {closed && circuit.whenOpen === "skip" && (
          <DialogButton label="Replay" icon={<History />}>
            <DialogForm
              title="Replay what this circuit skipped?"
              submitLabel="Replay"
              onSubmit={() => replay.mutateAsync()}
            >
              <p>Every task that was skipped while it was open runs again, and so does what those tasks held back.</p>
            </DialogForm>
          </DialogButton>
        )}
        <span className="muted small" role="status">
          {closed && replay.data}
        </span>
      </div>
      <Failure error={reset.error} />
    </>
  );
}
