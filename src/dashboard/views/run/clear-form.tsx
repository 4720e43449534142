import type { ClearRequest, Run, RunChange, TaskInstance } from "bide/client";
import { type ReactNode, useMemo, useState } from "react";
import { DialogForm } from "../../actions/dialog.tsx";
import { usePreview } from "../../actions/use-preview.ts";
import { api } from "../../data/api.ts";
import { formatCount, FRESH_KEYS, instanceName, plural } from "../../format/words.ts";
import { Check } from "../../forms/field.tsx";
import { Loaded } from "../../ui/feedback.tsx";
import { useClearOnce } from "./use-clear-once.ts";

/** `tasks` are the mapped ones, from before the clear: a whole mapped task is one entry of `changed`, however many items it has. */
function describe({ changed, joins, leaves }: RunChange, tasks: TaskInstance[]): { total: string; lines: string[] } {
  const counts = new Map(tasks.map(({ taskId, itemCounts }) => [taskId, Object.values(itemCounts ?? {})]));
  const cleared = [...Map.groupBy(changed, ({ taskId }) => taskId)].map(([taskId, refs]) => {
    const all = counts.get(taskId)?.reduce((sum, count) => sum + count, 0) ?? 0;
    const items = refs.some(({ mapIndex }) => mapIndex < 0) ? all : refs.length;
    return { items, line: all > 0 ? `${taskId} (${formatCount(items)} of ${plural(all, "item")})` : taskId };
  });
  const items = cleared.reduce((sum, task) => sum + task.items, 0);
  return {
    total: plural(cleared.length, "task") + (items > 0 ? ` with ${plural(items, "item")}` : ""),
    lines: [
      ...cleared.map(({ line }) => line),
      ...joins.map((taskId) => `${taskId} (joins the run)`),
      ...leaves.map((taskId) => `${taskId} (leaves the run)`),
    ],
  };
}

/** Clears one task instance, or without one the whole run. */
export function ClearForm({ run, instance }: { run: Run; instance?: TaskInstance }): ReactNode {
  const { dagId, runId } = run;
  const [downstream, setDownstream] = useState(true);
  const [onlyFailed, setOnlyFailed] = useState(Boolean((instance ? instance.itemCounts : run.taskCounts)?.failed));
  const [fresh, setFresh] = useState(false);
  const request: ClearRequest = {
    taskIds: instance && [instance.taskId],
    mapIndex: instance && instance.mapIndex >= 0 ? instance.mapIndex : undefined,
    downstream: instance && downstream,
    onlyFailed,
    fresh,
  };
  const preview = usePreview(["clear", dagId, runId, request], async () => {
    const [change, { items: tasks }] = await Promise.all([
      api.clearRun(dagId, runId, { ...request, dryRun: true }),
      api.getRunProgress(dagId, runId, { maps: true }),
    ]);
    return { tasks, change };
  });

  const planned = useMemo(() => preview.data && describe(preview.data.change, preview.data.tasks), [preview.data]);
  const clearOnce = useClearOnce(run);
  async function clear(): Promise<string> {
    const { tasks, change } = preview.data!;
    const { total, lines } = describe(await clearOnce(request, change.changed[0]), tasks);
    return lines.length > 0 ? `Cleared ${total}.` : "Nothing was left to clear.";
  }

  return (
    <DialogForm
      title={`Clear ${instance ? instanceName(instance) : "this run"}`}
      submitLabel="Clear"
      disabled={!preview.isSuccess || !planned?.lines.length}
      onSubmit={clear}
    >
      <p className="muted">
        A cleared task runs again with today's code and a fresh retry budget. Its old tries and logs stay. One that
        failed goes on from its stored steps.
      </p>
      <div className="stack tight">
        {instance && <Check label="Also all that follows it" checked={downstream} onChange={setDownstream} />}
        <Check label="Only what failed" checked={onlyFailed} onChange={setOnlyFailed} />
        <Check label={FRESH_KEYS} checked={fresh} onChange={setFresh} />
      </div>
      <Loaded query={{ ...preview, data: planned }}>
        {({ total, lines }) =>
          lines.length === 0 ? (
            <strong>Nothing would be cleared.</strong>
          ) : (
            <div className="stack tight">
              <strong>{total} would be cleared</strong>
              <ul className="preview mono" tabIndex={0} aria-label="Tasks to clear">
                {lines.map((line) => (
                  <li key={line}>{line}</li>
                ))}
              </ul>
            </div>
          )
        }
      </Loaded>
    </DialogForm>
  );
}
