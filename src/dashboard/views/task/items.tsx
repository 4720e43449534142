import type { Run, TaskInstance, TaskState } from "bide/client";
import { type ReactNode, useState } from "react";
import { api } from "../../data/api.ts";
import { useRunDetail } from "../../data/queries.ts";
import { looks } from "../../format/states.ts";
import { formatCount } from "../../format/words.ts";
import { Chips } from "../../ui/chips.tsx";
import { Loaded } from "../../ui/feedback.tsx";
import { RunLink } from "../../ui/links.tsx";
import { Pager, usePaging } from "../../ui/pager.tsx";
import { countedStates, Glyph } from "../../ui/state.tsx";
import { Elapsed } from "../../ui/time.tsx";

export function Items({
  run,
  taskId,
  counts,
}: {
  run: Run;
  taskId: string;
  counts: NonNullable<TaskInstance["itemCounts"]>;
}): ReactNode {
  const [chosen, choose] = useState<TaskState | undefined>(counts.failed ? "failed" : undefined);
  // A state that no item is in any more has no chip with which to turn its filter off.
  const state = chosen && counts[chosen] ? chosen : undefined;
  const paging = usePaging(state);
  const query = { taskId, state, cursor: paging.cursor, limit: 50, outputs: false };
  const page = useRunDetail(run, ["items", query], () => api.listTaskInstances(run.dagId, run.runId, query));
  const options = countedStates(counts).map((entry) => ({
    value: entry.state,
    label: `${formatCount(entry.count)} ${looks[entry.state].label.toLowerCase()}`,
  }));
  if (options.length === 0) return <p className="muted">There are no items.</p>;
  return (
    <>
      <Chips label="State" options={options} chosen={state} onChoose={choose} />
      <Loaded query={page}>
        {({ items, nextCursor }) => (
          <>
            <ul className="items small">
              {items.map((item) => (
                <li key={item.mapIndex}>
                  <RunLink to={{ ...run, taskId, mapIndex: item.mapIndex }} keepScroll>
                    <Glyph state={item.state} />
                    <code>[{item.mapIndex}]</code>
                    <span className="clip">
                      {looks[item.state].label}
                      {item.state !== "success" && <span className="muted"> {item.error?.message ?? item.note}</span>}
                    </span>
                    <span className="muted nowrap">
                      <Elapsed of={item} />
                    </span>
                  </RunLink>
                </li>
              ))}
            </ul>
            <Pager paging={paging} nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </>
  );
}
