import type { DagSummary } from "bide/client";
import type { ReactNode } from "react";
import { api } from "../../data/api.ts";
import { useIsOperator } from "../../data/session.ts";
import { useAction } from "../../data/use-action.ts";
import { Failure } from "../../ui/feedback.tsx";

export function scheduleInWords({ schedule, timezone }: DagSummary): string {
  if (schedule === null) return "When triggered";
  return schedule.type === "cron" ? `${schedule.description} (${timezone})` : schedule.description;
}

export function PauseSwitch({ dag }: { dag: DagSummary }): ReactNode {
  const pause = useAction((paused: boolean) => api.setPaused(dag.dagId, paused));
  const isOperator = useIsOperator();
  if (dag.removed) return null;
  if (!isOperator) return !dag.paused && <span className="muted">Active</span>;
  return (
    <>
      <button
        className="switch"
        role="switch"
        aria-checked={!dag.paused}
        aria-label={`${dag.dagId} is active`}
        title={dag.paused ? "Unpause" : "Pause"}
        onClick={() => pause.mutate(!dag.paused)}
      />
      <Failure error={pause.error} />
    </>
  );
}
