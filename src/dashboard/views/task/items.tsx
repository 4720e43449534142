import type { Run, TaskInstance } from "bide/client";
import { type ReactNode, useState } from "react";
import { api } from "../../data/api.ts";
import { useSearchValue } from "../../data/use-search-value.ts";
import { looks } from "../../format/states.ts";
import { formatCount } from "../../format/words.ts";
import { Chips } from "../../ui/chips.tsx";
import { RunLink } from "../../ui/links.tsx";
import { List, useList } from "../../lists/list.tsx";
import { countedStates, Glyph } from "../../ui/state.tsx";
import { Elapsed } from "../../ui/time.tsx";

const ALL = "all";

export function Items({
  run,
  taskId,
  counts,
}: {
  run: Run;
  taskId: string;
  counts: NonNullable<TaskInstance["itemCounts"]>;
}): ReactNode {
  const [atFirst] = useState(counts.failed ? "failed" : ALL);
  const [asked = atFirst, choose] = useSearchValue("state");
  // A state that no item is in any more has no chip with which to turn its filter off.
  const state = countedStates(counts).find((entry) => entry.state === asked)?.state;
  const page = useList(["run", run.dagId, run.runId, "items", taskId, state], (cursor) =>
    api.listTaskInstances(run.dagId, run.runId, { taskId, state, cursor, limit: 50, outputs: false }),
  );
  const options = countedStates(counts).map((entry) => ({
    value: entry.state,
    label: `${formatCount(entry.count)} ${looks[entry.state].label.toLowerCase()}`,
  }));
  if (options.length === 0) return <p className="muted">There are no items.</p>;
  return (
    <>
      <Chips label="State" options={options} chosen={state} onChoose={(chosen) => choose(chosen ?? ALL)} />
      <List query={page} keyOf={({ mapIndex }) => String(mapIndex)} empty={null}>
        {(items, hasLeft) => (
          <ul className="items small">
            {items.map((item) => (
              <li key={item.mapIndex} data-left={hasLeft(item)}>
                <RunLink to={{ ...run, taskId, mapIndex: item.mapIndex }} keepScroll>
                  <Glyph state={item.state} />
                  <code>[{item.mapIndex}]</code>
                  <span className="clip">
                    {item.itemPreview !== null && (
                      <code className="item-value clip" title={item.itemPreview}>
                        {item.itemPreview}
                      </code>
                    )}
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
        )}
      </List>
    </>
  );
}
