import type { Backfill } from "bide/client";
import type { ReactNode } from "react";
import { api } from "../../data/api.ts";
import { useIsOperator } from "../../data/session.ts";
import { ActionButton } from "../../actions/action-button.tsx";
import { useAction } from "../../actions/use-action.ts";
import { formatCount, plural } from "../../format/words.ts";
import { DialogButton, DialogForm } from "../../actions/dialog.tsx";
import { Empty } from "../../ui/feedback.tsx";
import { Card } from "../../ui/layout.tsx";
import { Meter } from "../../ui/meter.tsx";
import { List, useList } from "../../lists/list.tsx";
import { BY_AGE } from "../../lists/pager.tsx";
import { Badge } from "../../ui/state.tsx";
import { Relative, Time } from "../../ui/time.tsx";
import { BackfillForm } from "./backfill-form.tsx";
import { usePageDag } from "./dag-context.ts";

function Steering({ backfill }: { backfill: Backfill }): ReactNode {
  const { dagId, backfillId, state, active, failed } = backfill;
  const dag = usePageDag();
  const action = useAction();
  if (!useIsOperator()) return null;
  const steer = (how: "pause" | "resume" | "cancel", outcome: string) => async (): Promise<string> => {
    await api.steerBackfill(dagId, backfillId ?? "", how);
    return outcome;
  };
  const toggle =
    state === "paused"
      ? steer("resume", "Resumed the backfill.")
      : steer("pause", "Paused the backfill. The runs that it has started go on.");
  const isUnfinished = state === "running" || state === "paused";
  return (
    <div className="row">
      {isUnfinished && (
        <ActionButton className="button" disabled={action.isPending} onClick={() => action.run(toggle)}>
          {state === "paused" ? "Resume" : "Pause"}
        </ActionButton>
      )}
      <DialogButton label="Cancel" offered={isUnfinished}>
        <DialogForm
          title="Cancel this backfill?"
          submitLabel="Cancel backfill"
          danger
          onSubmit={steer("cancel", "Cancelled the backfill and its unfinished runs.")}
        >
          <p>
            It starts no more runs, and cannot be resumed.{" "}
            {active > 0 && (
              <strong>That also cancels its {plural(active, "unfinished run")}, and stops their tasks.</strong>
            )}
          </p>
          <p className="muted">Pause it instead to let its runs finish. After a cancel, "Make up" runs what is left.</p>
        </DialogForm>
      </DialogButton>
      <DialogButton
        label="Make up"
        offered={!dag.removed && (state === "cancelled" || (state === "finished" && failed > 0))}
      >
        <BackfillForm dag={dag} makesUp={backfill} />
      </DialogButton>
    </div>
  );
}

function Progress({ backfill }: { backfill: Backfill }): ReactNode {
  const { total, succeeded, failed, skipped, active, state } = backfill;
  const { timezone, paused } = usePageDag();
  const isHeld = state === "running" && paused;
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
          {state !== "dry_run" && <Badge state={isHeld ? "waiting" : state} />}
          <strong>
            <Time at={backfill.from} zone={timezone} /> to <Time at={backfill.to} zone={timezone} />
          </strong>
          <span className="muted small">{timezone}</span>
        </div>
        <Steering backfill={backfill} />
      </div>
      {isHeld && <p>It starts no run until the DAG is unpaused.</p>}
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
  const backfills = useList(["backfills", dagId], (cursor) => api.listBackfills(dagId, { cursor, limit: 20 }));
  const empty = <Empty title="No backfills yet">A backfill runs this DAG for the ticks of a past range.</Empty>;
  return (
    <Card title="Backfills">
      <List query={backfills} keyOf={({ backfillId }) => backfillId ?? ""} empty={empty} labels={BY_AGE}>
        {(items) => (
          <ul>
            {items.map((backfill) => (
              <Progress key={backfill.backfillId} backfill={backfill} />
            ))}
          </ul>
        )}
      </List>
    </Card>
  );
}
