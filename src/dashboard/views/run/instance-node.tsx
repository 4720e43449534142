import type { Run, TaskInstance } from "bide/client";
import type { ReactNode } from "react";
import { isTaskFinished } from "../../../contract/states.ts";
import { useDrawnTask } from "../../data/run-progress.ts";
import { instanceLook, looks, shownState } from "../../format/states.ts";
import { formatCount, plural } from "../../format/words.ts";
import { RunLink } from "../../ui/links.tsx";
import { Meter } from "../../ui/meter.tsx";
import { countedStates, Tile } from "../../ui/state.tsx";
import { Elapsed } from "../../ui/time.tsx";

function ItemProgress({ counts }: { counts: NonNullable<TaskInstance["itemCounts"]> }): ReactNode {
  const parts = countedStates(counts);
  const sum = (some: typeof parts): number => some.reduce((all, { count }) => all + count, 0);
  const total = sum(parts);
  const finished = parts.filter(({ state }) => isTaskFinished(state));
  return (
    <>
      <small className="clip">
        {counts.success === total
          ? plural(total, "item")
          : `${formatCount(counts.failed || sum(finished))} of ${formatCount(total)} ${counts.failed ? "failed" : "done"}`}
      </small>
      <Meter total={total} parts={finished.map(({ state, count }) => ({ count, tone: looks[state].tone }))} />
    </>
  );
}

function Status({ instance }: { instance: TaskInstance }): ReactNode {
  const { state, itemCounts, startedAt, rescheduleCount } = instance;
  if (itemCounts && countedStates(itemCounts).length > 0)
    return (
      <>
        <span className="unseen">{instanceLook(instance).label}</span>
        <ItemProgress counts={itemCounts} />
      </>
    );
  const timed = startedAt !== null && (state === "running" || state === "success");
  return (
    <small className="clip">
      {instanceLook(instance).label}
      {timed && (
        <>
          {" "}
          · <Elapsed of={instance} />
        </>
      )}
      {state === "up_for_reschedule" && rescheduleCount > 0 && ` ×${rescheduleCount}`}
    </small>
  );
}

interface InstanceNodeProps {
  run: Run;
  taskId: string;
  selected: boolean;
  teardownOf: string | null | undefined;
}

export function InstanceNode({ run, taskId, selected, teardownOf }: InstanceNodeProps): ReactNode {
  const { instance, state: known } = useDrawnTask(taskId);
  const state = instance ? shownState(instance) : known;
  return (
    <RunLink
      to={{ ...run, taskId }}
      keepScroll
      className={`node${instance?.itemCounts ? " mapped" : ""}${selected ? " selected" : ""}`}
      data-state={state}
      data-tone={instance ? instanceLook(instance).tone : looks[state].tone}
      title={taskId}
    >
      <Tile state={state} />
      <div>
        <strong className="clip">{taskId}</strong>
        {instance && <Status instance={instance} />}
      </div>
      {teardownOf && (
        <span className="tag node-tag">
          Teardown<span className="unseen"> of {teardownOf}</span>
        </span>
      )}
    </RunLink>
  );
}
