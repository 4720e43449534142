import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ClearRequest, Run, TaskInstanceRef } from "bide/client";
import { type ReactNode, useState } from "react";
import { api } from "../../data/api.ts";
import { instanceName, plural } from "../../format/words.ts";
import { Check } from "../../forms/field.tsx";
import { DialogForm } from "../../ui/dialog.tsx";
import { Loaded } from "../../ui/feedback.tsx";

function Preview({ changed }: { changed: TaskInstanceRef[] }): ReactNode {
  if (changed.length === 0) return <strong>Nothing would be cleared.</strong>;
  const lines = [...Map.groupBy(changed, ({ taskId }) => taskId)].map(([taskId, refs]) => {
    const items = refs.filter(({ mapIndex }) => mapIndex >= 0);
    return items.length > 1
      ? `${taskId} (${plural(items.length, "item")})`
      : instanceName(items[0] ?? { taskId, mapIndex: -1 });
  });
  return (
    <div className="stack tight">
      <strong>{plural(lines.length, "task")} would be cleared</strong>
      <ul className="preview mono" tabIndex={0} aria-label="Tasks to clear">
        {lines.map((line) => (
          <li key={line}>{line}</li>
        ))}
      </ul>
    </div>
  );
}

/** Clears one task instance, or without one the whole run. */
export function ClearForm({
  run: { dagId, runId, taskCounts },
  instance,
}: {
  run: Run;
  instance?: TaskInstanceRef;
}): ReactNode {
  const [downstream, setDownstream] = useState(true);
  const [onlyFailed, setOnlyFailed] = useState(!instance && Boolean(taskCounts.failed));
  const request: ClearRequest = {
    taskIds: instance && [instance.taskId],
    mapIndex: instance && instance.mapIndex >= 0 ? instance.mapIndex : undefined,
    downstream: instance && downstream,
    onlyFailed,
  };
  const preview = useQuery({
    queryKey: ["clear preview", dagId, runId, request, taskCounts],
    queryFn: () => api.clearRun(dagId, runId, { ...request, dryRun: true }),
    refetchInterval: false,
    gcTime: 0,
    placeholderData: keepPreviousData,
  });
  return (
    <DialogForm
      title={`Clear ${instance ? instanceName(instance) : "this run"}`}
      submitLabel="Clear"
      disabled={!preview.data?.changed.length}
      onSubmit={() => api.clearRun(dagId, runId, request)}
    >
      <p className="muted">
        A cleared task runs again with today's code and a fresh retry budget. Its old tries and logs stay.
      </p>
      <div className="stack tight">
        {instance && <Check label="Also all that follows it" checked={downstream} onChange={setDownstream} />}
        <Check label="Only what failed" checked={onlyFailed} onChange={setOnlyFailed} />
      </div>
      <Loaded query={preview}>{({ changed }) => <Preview changed={changed} />}</Loaded>
    </DialogForm>
  );
}
