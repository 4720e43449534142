import type { Grid } from "bide/client";
import { memo, type ReactNode, useLayoutEffect, useMemo, useRef } from "react";
import { looks } from "../format/states.ts";
import { elapsedMs, formatSpan, formatTime } from "../format/time.ts";
import { percent } from "../format/words.ts";
import { RunLink } from "../ui/links.tsx";
import { moveFocus } from "../ui/move-focus.ts";
import { Glyph, Tile } from "../ui/state.tsx";
import { useNow } from "../ui/use-now.ts";
import { VirtualRows } from "../ui/virtual-rows.tsx";

type GridRun = Grid["items"][number];

const CELL_PX = 22;
const RUNS_PER_DATE_LABEL = 7;
const HEAD_ROW = -1;

function RunHeads({ runs }: { runs: GridRun[] }): ReactNode {
  const nowMs = useNow();
  const durations = runs.map((run) => elapsedMs(run, nowMs) ?? 0);
  // One run that is stuck must not flatten the bars of all the others.
  const finished = durations.filter((_, column) => runs[column]?.endedAt);
  const longest = Math.max(...(finished.length > 0 ? finished : durations));
  return (
    <>
      <span className="rows-label grid-scale muted">
        <span>{formatSpan(longest)}</span>
        <span>Run</span>
      </span>
      {runs.map((run, column) => {
        const duration = durations[column] ?? 0;
        const label = `Run of ${formatTime(run.logicalDate)}: ${looks[run.state].label}, ${formatSpan(duration)}`;
        const dated = column % RUNS_PER_DATE_LABEL === 0 && (column === 0 || column + 4 < runs.length);
        return (
          <RunLink
            key={run.runId}
            to={run}
            className="grid-run"
            aria-label={label}
            title={label}
            data-cell={`${HEAD_ROW},${column}`}
            tabIndex={column === runs.length - 1 ? 0 : -1}
          >
            <small>{dated && formatTime(run.logicalDate)}</small>
            <i data-tone={looks[run.state].tone} style={{ height: percent(duration, longest) }} />
            <Tile state={run.state} />
          </RunLink>
        );
      })}
    </>
  );
}

const Cells = memo(function Cells({
  runs,
  dates,
  taskId,
  row,
}: {
  runs: GridRun[];
  dates: string[];
  taskId: string;
  row: number;
}): ReactNode {
  return runs.map(({ dagId, runId, taskStates }, column) => {
    const state = taskStates[row];
    const cell = { className: "grid-cell tile", "data-cell": `${row},${column}`, tabIndex: -1 };
    if (!state) return <span key={runId} {...cell} />;
    const label = `${taskId}, ${dates[column]}: ${looks[state].label}`;
    return (
      <RunLink
        key={runId}
        {...cell}
        to={{ dagId, runId, taskId }}
        aria-label={label}
        title={label}
        data-state={state}
        data-tone={looks[state].tone}
      >
        <Glyph state={state} />
      </RunLink>
    );
  });
});

export function RunGrid({ grid }: { grid: Grid }): ReactNode {
  const runs = useMemo(() => grid.items.toReversed(), [grid.items]);
  const dates = useMemo(() => runs.map((run) => formatTime(run.logicalDate)), [runs]);
  const frame = useRef<HTMLDivElement>(null);
  // The newest runs are on the right, so a narrow screen starts there.
  useLayoutEffect(() => {
    frame.current?.firstElementChild?.scrollTo({ left: runs.length * CELL_PX });
  }, [runs.length]);
  return (
    <div ref={frame} className="grid">
      <VirtualRows
        aria-label="Tasks by run, oldest run first. Use the arrow keys to move."
        rows={grid.taskIds}
        rowHeight={CELL_PX + 4}
        minWidth={`calc(var(--label) + ${runs.length * CELL_PX + 12}px)`}
        head={<RunHeads runs={runs} />}
        onKeyDown={moveFocus}
      >
        {(taskId, place, row) => (
          <div key={taskId} className="rows-line" style={place}>
            <span className="rows-label" title={taskId}>
              <span className="clip">{taskId}</span>
            </span>
            <Cells runs={runs} dates={dates} taskId={taskId} row={row} />
          </div>
        )}
      </VirtualRows>
    </div>
  );
}
