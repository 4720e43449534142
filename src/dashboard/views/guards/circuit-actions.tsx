import type { UseQueryResult } from "@tanstack/react-query";
import type { Circuit, Replay } from "bide/client";
import { History, RotateCcw, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { DialogButton, DialogForm } from "../../actions/dialog.tsx";
import { usePreview } from "../../actions/use-preview.ts";
import { api } from "../../data/api.ts";
import { circuitAddress } from "../../data/queries.ts";
import { useIsOperator } from "../../data/session.ts";
import { formatTime } from "../../format/time.ts";
import { listOf, plural } from "../../format/words.ts";
import { Field } from "../../forms/field.tsx";
import { readText } from "../../forms/read-text.ts";
import { Loaded } from "../../ui/feedback.tsx";
import { circuitName, whileOpen } from "./circuit-words.ts";
import { UnknownKey } from "./unknown-key.tsx";

type Subject = { circuit: Circuit };

/** The DAGs that use the circuit, and what it has skipped in them. */
function useReach(circuit: Circuit): UseQueryResult<Replay> {
  const { dagId, taskId, key } = circuitAddress(circuit);
  return usePreview(["replay", dagId, taskId, key], () => api.replayCircuit(dagId, taskId, { key, dryRun: true }));
}

function skipsInWords({ instances, runs }: Pick<Replay, "instances" | "runs">): string {
  const runCount = new Set(runs.map(({ dagId, runId }) => `${dagId}/${runId}`)).size;
  const dagIds = [...new Set(runs.map(({ dagId }) => dagId))];
  return `${plural(instances, "task")} in ${plural(runCount, "run")} of ${listOf(dagIds)}`;
}

function Sharers({ dagIds }: Pick<Replay, "dagIds">): ReactNode {
  return dagIds.length > 1 && <strong>It is shared by {listOf(dagIds)}.</strong>;
}

function ResetForm({ circuit }: Subject): ReactNode {
  const { dagId, taskId, key } = circuitAddress(circuit);
  const reach = useReach(circuit);
  async function reset(): Promise<string> {
    await api.resetCircuit(dagId, taskId, { key });
    return `Reset ${circuitName(circuit)}. It is closed for ${listOf(reach.data?.dagIds ?? [dagId])}.`;
  }
  return (
    // Not held up by its preview, which no option changes: a reset must work when little else does.
    <DialogForm title={`Reset ${circuitName(circuit)}?`} submitLabel="Reset circuit" onSubmit={reset}>
      <p>
        It closes and forgets its failures, so the task's code is called again.
        {circuit.waiting > 0 && ` That releases ${plural(circuit.waiting, "waiting task")}.`}
      </p>
      <Loaded query={reach}>
        {(replay) => (
          <>
            <Sharers dagIds={replay.dagIds} />
            {replay.instances > 0 && <p>What it skipped stays skipped until you replay it: {skipsInWords(replay)}.</p>}
          </>
        )}
      </Loaded>
    </DialogForm>
  );
}

function OpenForm({ circuit }: Subject): ReactNode {
  const { dagId, taskId, key } = circuitAddress(circuit);
  const reach = useReach(circuit);
  async function open(form: FormData): Promise<string> {
    const request = { key, reason: readText(form, "reason"), duration: readText(form, "duration") };
    const { resetAfter } = await api.openCircuit(dagId, taskId, request);
    return `${circuitName(circuit)} is open until ${resetAfter === null ? "it is reset" : formatTime(resetAfter)}.`;
  }
  const isOpen = circuit.state === "open";
  return (
    <DialogForm
      title={isOpen ? `Keep ${circuitName(circuit)} open` : `Open ${circuitName(circuit)}`}
      submitLabel={isOpen ? "Keep open" : "Open circuit"}
      danger
      onSubmit={open}
    >
      <p className="muted">While it is open, the task's code is not called. {whileOpen(circuit)}.</p>
      <UnknownKey circuit={circuit} />
      <Field name="reason" label="Reason" hint={isOpen ? "Optional. The present reason is dropped." : "Optional."}>
        {(labelled) => <input {...labelled} />}
      </Field>
      <Field name="duration" label="For how long" hint="From now, such as 30m or 2h. Until it is reset, if left blank.">
        {(labelled) => <input {...labelled} />}
      </Field>
      <Sharers dagIds={reach.data?.dagIds ?? []} />
    </DialogForm>
  );
}

function ReplayForm({ circuit }: Subject): ReactNode {
  const { dagId, taskId, key } = circuitAddress(circuit);
  const reach = useReach(circuit);
  // One request replays only so much, so this asks until nothing is left.
  async function replayAll(): Promise<string> {
    const done: Pick<Replay, "instances" | "runs"> = { instances: 0, runs: [] };
    for (let more = true; more;) {
      const replay = await api.replayCircuit(dagId, taskId, { key });
      done.runs.push(...replay.runs);
      done.instances += replay.instances;
      more = replay.more;
    }
    return done.instances === 0 ? "Nothing was left to replay." : `Replayed ${skipsInWords(done)}.`;
  }
  return (
    <DialogForm
      title={`Replay what ${circuitName(circuit)} skipped?`}
      submitLabel="Replay"
      disabled={!reach.isSuccess || reach.data.instances === 0}
      onSubmit={replayAll}
    >
      <p className="muted">
        Every task that was skipped while it was open runs again, and so does what those tasks held back.
        {circuit.state === "half_open" && " One of them goes first, as the probe."}
      </p>
      <Loaded query={reach}>
        {(replay) => (
          <strong>
            {replay.instances === 0
              ? "There is nothing to replay."
              : `${replay.more ? "At least " : ""}${skipsInWords(replay)} would run again.`}
          </strong>
        )}
      </Loaded>
    </DialogForm>
  );
}

export function CircuitActions({ circuit }: Subject): ReactNode {
  if (!useIsOperator()) return null;
  const { state, failureCount, whenOpen } = circuit;
  return (
    <div className="row">
      <DialogButton
        label="Reset"
        icon={<RotateCcw />}
        primary={state !== "closed"}
        offered={state !== "closed" || failureCount > 0}
      >
        <ResetForm circuit={circuit} />
      </DialogButton>
      <DialogButton label={state === "open" ? "Keep open for…" : "Open"} icon={<Unplug />}>
        <OpenForm circuit={circuit} />
      </DialogButton>
      <DialogButton label="Replay" icon={<History />} offered={state !== "open" && whenOpen === "skip"}>
        <ReplayForm circuit={circuit} />
      </DialogButton>
    </div>
  );
}
