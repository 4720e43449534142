import type { Grid, TaskState } from "bide/client";
import { type ReactNode, useMemo } from "react";
import { useGrid } from "../../data/queries.ts";
import { RunGrid } from "../../grid/run-grid.tsx";
import { Empty, Loaded } from "../../ui/feedback.tsx";
import { Card } from "../../ui/layout.tsx";
import { BY_AGE, Pager, useCursor } from "../../lists/pager.tsx";
import { StateCounts } from "../../ui/state.tsx";
import { usePageDag } from "./dag-context.ts";

function countStates(grid: Grid | undefined): Partial<Record<TaskState, number>> {
  const counts: Partial<Record<TaskState, number>> = {};
  for (const run of grid?.items ?? [])
    for (const state of run.taskStates) if (state) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

export function GridTab(): ReactNode {
  const query = useGrid(usePageDag().dagId, useCursor());
  const counts = useMemo(() => countStates(query.data), [query.data]);
  return (
    <Card title="Tasks by run" aside={<StateCounts counts={counts} />}>
      <Loaded query={query}>
        {(grid) => (
          <>
            {grid.items.length > 0 ? (
              <RunGrid grid={grid} />
            ) : (
              <Empty title="No runs yet">Each run becomes a column here, with a row for each task.</Empty>
            )}
            <Pager nextCursor={grid.nextCursor} labels={BY_AGE} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
