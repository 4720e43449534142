import { useNavigate } from "@tanstack/react-router";
import type { Backfill, Dag } from "bide/client";
import { type ReactNode, useState } from "react";
import { DialogForm } from "../../actions/dialog.tsx";
import { useRequestId } from "../../actions/use-action.ts";
import { usePreview } from "../../actions/use-preview.ts";
import { api } from "../../data/api.ts";
import { wallClock } from "../../format/time.ts";
import { formatCount, FRESH_KEYS, plural } from "../../format/words.ts";
import { apiFaults, isAt } from "../../forms/faults.ts";
import { Check, Field } from "../../forms/field.tsx";
import { readText } from "../../forms/read-text.ts";
import { Loaded, Notice } from "../../ui/feedback.tsx";
import { Time } from "../../ui/time.tsx";

const actions = { create: "New run", rerun: "Runs again", skip: "Left as it is" };

function Preview({ backfill: { total, preview = [] }, zone }: { backfill: Backfill; zone: string }): ReactNode {
  const running = preview.filter(({ action }) => action !== "skip").length;
  return (
    <div className="stack tight">
      <strong>
        {plural(total, "tick")} in this range.{" "}
        {total > preview.length && `Of the first ${formatCount(preview.length)}, `}
        {formatCount(running)} would run.
      </strong>
      {preview.length > 0 && (
        <ul className="preview" tabIndex={0} aria-label="Ticks">
          {preview.map(({ logicalDate, action }) => (
            <li key={logicalDate} className={action === "skip" ? "row spread muted" : "row spread"}>
              <Time at={logicalDate} zone={zone} />
              {actions[action]}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

/** With `makesUp`, it starts out set to run what that backfill did not get done. */
export function BackfillForm({
  dag: { dagId, timezone, paused },
  makesUp,
}: {
  dag: Dag;
  makesUp?: Backfill;
}): ReactNode {
  const navigate = useNavigate();
  // Times go as they are typed, with no offset, which the API reads in the DAG's zone.
  const [range, setRange] = useState({
    from: makesUp ? wallClock(makesUp.from, timezone) : "",
    to: makesUp ? wallClock(makesUp.to, timezone) : "",
  });
  const [reprocess, setReprocess] = useState<Backfill["reprocess"]>(makesUp ? "failed" : "none");
  const [fresh, setFresh] = useState(false);
  const request = { ...range, reprocess, fresh: fresh && reprocess !== "none" };
  const requestId = [useRequestId(), ...Object.values(request)].join("/");
  const complete = range.from !== "" && range.to !== "";
  const preview = usePreview(
    ["backfill", dagId, request],
    () => api.startBackfill(dagId, { ...request, dryRun: true }),
    complete,
  );

  async function start(form: FormData): Promise<string> {
    const cap = readText(form, "maxActiveRuns");
    const maxActiveRuns = cap === undefined ? undefined : Number(cap);
    const { total } = await api.startBackfill(dagId, { ...request, requestId, maxActiveRuns });
    await navigate({ to: "/dags/$dagId/backfills", params: { dagId } });
    return `Started a backfill of ${plural(total, "tick")}.`;
  }

  const end = (name: "from" | "to", label: string, hint: string): ReactNode => (
    <Field
      name={name}
      label={label}
      hint={hint}
      fault={apiFaults(preview.error).find((fault) => isAt(fault, name))?.message}
    >
      {(labelled) => (
        <input
          {...labelled}
          type="datetime-local"
          max="8999-12-31T23:59"
          step={makesUp && "any"}
          required
          defaultValue={range[name]}
          onChange={(event) => setRange({ ...range, [name]: event.target.value })}
        />
      )}
    </Field>
  );
  return (
    <DialogForm title={`Backfill ${dagId}`} submitLabel="Start backfill" disabled={!preview.isSuccess} onSubmit={start}>
      {paused && <Notice tone="wait">This DAG is paused. The backfill starts no run until you unpause it.</Notice>}
      <div className="field-pair">
        {end("from", "From", `In ${timezone}, the DAG's zone.`)}
        {end("to", "To", "Inclusive.")}
        <Field name="reprocess" label="Ticks that already ran">
          {(labelled) => (
            <select
              {...labelled}
              value={reprocess}
              onChange={(event) => setReprocess(event.target.value as typeof reprocess)}
            >
              <option value="none">Leave them</option>
              <option value="failed">Run again unless successful</option>
              <option value="all">Run them all again</option>
            </select>
          )}
        </Field>
        <Field name="maxActiveRuns" label="Runs at a time">
          {(labelled) => <input {...labelled} type="number" min={1} placeholder="Default" />}
        </Field>
      </div>
      {reprocess !== "none" && <Check label={FRESH_KEYS} checked={fresh} onChange={setFresh} />}
      {complete && apiFaults(preview.error).length === 0 && (
        <Loaded query={preview}>{(backfill) => <Preview backfill={backfill} zone={timezone} />}</Loaded>
      )}
    </DialogForm>
  );
}
