import { useQuery } from "@tanstack/react-query";
import type { Backfill } from "bide/client";
import type { ReactNode } from "react";
import { api } from "../../data/api.ts";
import { useIsOperator } from "../../data/session.ts";
import { useAction } from "../../data/use-action.ts";
import { formatCount, plural } from "../../format/words.ts";
import { DialogButton, DialogForm } from "../../ui/dialog.tsx";
import { Empty, Failure, Loaded } from "../../ui/feedback.tsx";
import { Card } from "../../ui/layout.tsx";
import { Meter } from "../../ui/meter.tsx";
import { Pager, usePaging } from "../../ui/pager.tsx";
import { Badge } from "../../ui/state.tsx";
import { Relative, Time } from "../../ui/time.tsx";
import { usePageDag } from "./dag-context.ts";

function Steering({ backfill: { dagId, backfillId, state } }: { backfill: Backfill }): ReactNode {
  const steer = (action: "pause" | "resume" | "cancel"): Promise<Backfill> =>
    api.steerBackfill(dagId, backfillId ?? "", action);
  const toggle = useAction(() => steer(state === "paused" ? "resume" : "pause"));
  if (!useIsOperator() || (state !== "running" && state !== "paused")) return null;
  return (
    <div className="row">
      <Failure error={toggle.error} />
      <button className="button" onClick={() => toggle.mutate()}>
        {state === "paused" ? "Resume" : "Pause"}
      </button>
      <DialogButton label="Cancel">
        <DialogForm title="Cancel this backfill?" submitLabel="Cancel backfill" danger onSubmit={() => steer("cancel")}>
          <p>It starts no more runs, and cannot be resumed.</p>
        </DialogForm>
      </DialogButton>
    </div>
  );
}

function Progress({ backfill }: { backfill: Backfill }): ReactNode {
  const { total, succeeded, failed, skipped, active, state } = backfill;
  const parts = [
    { count: succeeded, tone: "good", label: "succeeded" },
    { count: failed, tone: "bad", label: "did not succeed" },
    { count: skipped, tone: "idle", label: "left as they were" },
    { count: active, tone: "busy", label: "running" },
  ] as const;
  return (
    <li className="card-body stack tight divided">
      <div className="row spread">
        <div className="row">
          {state !== "dry_run" && <Badge state={state} />}
          <strong>
            <Time at={backfill.from} /> to <Time at={backfill.to} />
          </strong>
        </div>
        <Steering backfill={backfill} />
      </div>
      <Meter parts={[...parts]} total={total} />
      <p className="meta">
        <strong>
          {formatCount(succeeded + failed + skipped)} of {plural(total, "tick")}
        </strong>
        {parts.map(
          ({ count, label }) =>
            count > 0 && (
              <span key={label}>
                {formatCount(count)} {label}
              </span>
            ),
        )}
        <span>{backfill.maxActiveRuns} at a time</span>
        <span>
          Started <Relative at={backfill.createdAt} /> by {backfill.createdBy}
        </span>
      </p>
    </li>
  );
}

export function BackfillsTab(): ReactNode {
  const { dagId } = usePageDag();
  const paging = usePaging();
  const backfills = useQuery({
    queryKey: ["backfills", dagId, paging.cursor],
    queryFn: () => api.listBackfills(dagId, { cursor: paging.cursor, limit: 20 }),
  });
  return (
    <Card title="Backfills">
      <Loaded query={backfills}>
        {({ items, nextCursor }) => (
          <>
            {items.length === 0 && (
              <Empty title="No backfills yet">A backfill runs this DAG for the ticks of a past range.</Empty>
            )}
            <ul>
              {items.map((backfill) => (
                <Progress key={backfill.backfillId} backfill={backfill} />
              ))}
            </ul>
            <Pager paging={paging} nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
