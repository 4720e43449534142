import type { RunSummary } from "bide/client";
import type { ReactNode } from "react";
import { api } from "../../data/api.ts";
import { RUNS_SHOWN } from "../../data/queries.ts";
import { looks } from "../../format/states.ts";
import { axisTicks, elapsedMs, formatSpan, formatTime } from "../../format/time.ts";
import { percent } from "../../format/words.ts";
import { Empty, Loaded } from "../../ui/feedback.tsx";
import { Card, Facts } from "../../ui/layout.tsx";
import { RunLink } from "../../ui/links.tsx";
import { useList } from "../../lists/list.tsx";
import { BY_AGE, Pager } from "../../lists/pager.tsx";
import { moveFocus } from "../../ui/move-focus.ts";
import { Glyph } from "../../ui/state.tsx";
import { Time } from "../../ui/time.tsx";
import { usePageDag } from "./dag-context.ts";

function Chart({ runs }: { runs: RunSummary[] }): ReactNode {
  const bars = runs
    .filter((run) => run.startedAt && run.endedAt)
    .map((run) => ({ run, ms: elapsedMs(run, 0) ?? 0 }))
    .toReversed();
  const [oldest, newest] = [bars[0], bars.at(-1)];
  if (!oldest || !newest) return <Empty title="No finished runs yet">Each finished run becomes a bar here.</Empty>;
  const sorted = bars.map(({ ms }) => ms).sort((a, b) => a - b);
  const quantile = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
  const longest = quantile(1);
  const successes = bars.filter(({ run }) => run.state === "success").length;
  return (
    <>
      <div className="card-body figures">
        <Facts
          facts={{
            Median: formatSpan(quantile(0.5)),
            "95th percentile": formatSpan(quantile(0.95)),
            Longest: formatSpan(longest),
            Successful: `${successes} of ${bars.length}`,
          }}
        />
      </div>
      <div
        className="durations"
        role="group"
        aria-label="Runs, oldest first. Use the arrow keys to move."
        onKeyDown={moveFocus}
      >
        {axisTicks(longest, 5).map((ms) => (
          <div key={ms} className="level" style={{ bottom: percent(ms, longest) }} aria-hidden>
            <span className="nowrap">{ms === 0 ? "0" : formatSpan(ms)}</span>
          </div>
        ))}
        {bars.map(({ run, ms }, column) => {
          const label = `${formatTime(run.logicalDate)}: ${looks[run.state].label}, ${formatSpan(ms)}`;
          return (
            <RunLink
              key={run.runId}
              to={run}
              data-cell={`0,${column}`}
              tabIndex={run === newest.run ? 0 : -1}
              data-tone={looks[run.state].tone}
              style={{ height: percent(ms, longest) }}
              aria-label={label}
              title={label}
            >
              {run.state !== "success" && <Glyph state={run.state} />}
            </RunLink>
          );
        })}
      </div>
      <div className="durations-axis row spread muted small">
        <Time at={oldest.run.logicalDate} />
        <Time at={newest.run.logicalDate} />
      </div>
    </>
  );
}

export function DurationsTab(): ReactNode {
  const { dagId } = usePageDag();
  const query = useList(["durations", dagId], (cursor) => api.listRuns({ dagId, cursor, limit: RUNS_SHOWN }));
  return (
    <Card title="How long runs take">
      <Loaded query={query}>
        {({ items, nextCursor }) => (
          <>
            <Chart runs={items} />
            <Pager nextCursor={nextCursor} labels={BY_AGE} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
