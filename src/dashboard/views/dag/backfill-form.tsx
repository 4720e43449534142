import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import type { Backfill, BackfillRequest, Dag } from "bide/client";
import { type ReactNode, useState } from "react";
import { api } from "../../data/api.ts";
import { Field } from "../../forms/field.tsx";
import { localToIso, readText } from "../../forms/read-form.ts";
import { formatCount, plural } from "../../format/words.ts";
import { DialogForm } from "../../ui/dialog.tsx";
import { Loaded } from "../../ui/feedback.tsx";
import { Time } from "../../ui/time.tsx";

const actions = { create: "New run", rerun: "Runs again", skip: "Left as it is" };

function Preview({ backfill: { total, preview = [] } }: { backfill: Backfill }): ReactNode {
  return (
    <div className="stack tight">
      <strong>
        {plural(total, "tick")} in this range{total > preview.length && `; the first ${formatCount(preview.length)}:`}
      </strong>
      {preview.length > 0 && (
        <ul className="preview" tabIndex={0} aria-label="Ticks">
          {preview.map(({ logicalDate, action }) => (
            <li key={logicalDate} className={action === "skip" ? "row spread muted" : "row spread"}>
              <Time at={logicalDate} />
              {actions[action]}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

export function BackfillForm({ dag: { dagId } }: { dag: Dag }): ReactNode {
  const navigate = useNavigate();
  const [from, setFrom] = useState("");
  const [to, setTo] = useState("");
  const [reprocess, setReprocess] = useState<BackfillRequest["reprocess"]>("none");
  const request = { from: localToIso(from) ?? "", to: localToIso(to) ?? "", reprocess };
  const complete = from !== "" && to !== "";
  const preview = useQuery({
    queryKey: ["backfill preview", dagId, request],
    queryFn: () => api.startBackfill(dagId, { ...request, dryRun: true }),
    enabled: complete,
    refetchInterval: false,
  });
  async function start(form: FormData): Promise<void> {
    const cap = readText(form, "maxActiveRuns");
    await api.startBackfill(dagId, { ...request, maxActiveRuns: cap === undefined ? undefined : Number(cap) });
    await navigate({ to: "/dags/$dagId/backfills", params: { dagId } });
  }
  return (
    <DialogForm
      title={`Backfill ${dagId}`}
      submitLabel="Start backfill"
      disabled={!preview.data?.total}
      onSubmit={start}
    >
      <div className="field-pair">
        <Field label="From" hint="In your time zone.">
          {(labelled) => (
            <input
              {...labelled}
              type="datetime-local"
              max="9999-12-31T23:59"
              required
              onChange={(event) => setFrom(event.target.value)}
            />
          )}
        </Field>
        <Field label="To" hint="Inclusive.">
          {(labelled) => (
            <input
              {...labelled}
              type="datetime-local"
              max="9999-12-31T23:59"
              required
              onChange={(event) => setTo(event.target.value)}
            />
          )}
        </Field>
        <Field label="Ticks that already ran">
          {(labelled) => (
            <select {...labelled} onChange={(event) => setReprocess(event.target.value as typeof reprocess)}>
              <option value="none">Leave them</option>
              <option value="failed">Run again unless successful</option>
              <option value="all">Run them all again</option>
            </select>
          )}
        </Field>
        <Field label="Runs at a time">
          {(labelled) => <input {...labelled} name="maxActiveRuns" type="number" min={1} placeholder="Default" />}
        </Field>
      </div>
      {complete && <Loaded query={preview}>{(backfill) => <Preview backfill={backfill} />}</Loaded>}
    </DialogForm>
  );
}
