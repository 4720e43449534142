import type { DagSummary } from "bide/client";
import type { ReactNode } from "react";
import { api } from "../../data/api.ts";
import { useIsOperator } from "../../data/session.ts";
import { ActionButton } from "../../actions/action-button.tsx";
import { useAction } from "../../actions/use-action.ts";

export function scheduleInWords({ schedule, timezone }: DagSummary): string {
  if (schedule === null) return "When triggered";
  return schedule.type === "cron" ? `${schedule.description} (${timezone})` : schedule.description;
}

export function PauseSwitch({ dag }: { dag: DagSummary }): ReactNode {
  const action = useAction();
  const isOperator = useIsOperator();
  if (dag.removed) return null;
  if (!isOperator) return !dag.paused && <span className="muted">Active</span>;
  async function toggle(): Promise<string> {
    const { paused } = await api.setPaused(dag.dagId, !dag.paused);
    return `${paused ? "Paused" : "Unpaused"} ${dag.dagId}.`;
  }
  return (
    <ActionButton
      className="switch"
      role="switch"
      aria-checked={!dag.paused}
      aria-label={`${dag.dagId} is active`}
      title={dag.paused ? "Unpause" : "Pause"}
      disabled={action.isPending}
      onClick={() => action.run(toggle)}
    />
  );
}
