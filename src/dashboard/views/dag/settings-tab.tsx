import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, SLOW_POLL_MS } from "../../data/api.ts";
import { formatTime, withLocalTimes } from "../../format/time.ts";
import { plural } from "../../format/words.ts";
import { Empty, Loaded } from "../../ui/feedback.tsx";
import { Card, Facts } from "../../ui/layout.tsx";
import { Relative, Time } from "../../ui/time.tsx";
import { SchemaOutline } from "../reference/schema-outline.tsx";
import { hasKeys, hasTicks, usePageDag } from "./dag-context.ts";

function Ticks(): ReactNode {
  const { dagId, nextTick, timezone } = usePageDag();
  const zone = <span className="muted small">{timezone}</span>;
  const next = useQuery({
    queryKey: ["ticks", dagId, nextTick],
    queryFn: () => api.listTicks(dagId, { limit: 5 }),
    refetchInterval: SLOW_POLL_MS,
  });
  const skipped = useQuery({
    queryKey: ["skipped ticks", dagId],
    queryFn: () => api.listSkippedTicks(dagId, { limit: 20 }),
  });
  return (
    <>
      <Card title="Next ticks" aside={zone}>
        <Loaded query={next}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty title="No more ticks">The schedule has reached its end date.</Empty>
            ) : (
              <ol className="card-body thread">
                {items.map((tick) => (
                  <li key={tick} className="row spread">
                    <Time at={tick} zone={timezone} />
                    <span className="muted">
                      <Relative at={tick} />
                    </span>
                  </li>
                ))}
              </ol>
            )
          }
        </Loaded>
      </Card>
      <Card title="Latest skipped ticks" aside={zone}>
        <Loaded query={skipped}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty title="No tick was skipped" />
            ) : (
              <ol className="card-body thread">
                {items.map(({ first, count, reason }) => (
                  <li key={first}>
                    <strong>
                      {plural(count, "tick")} from <Time at={first} zone={timezone} />
                    </strong>
                    <p className="muted">{withLocalTimes(reason)}</p>
                  </li>
                ))}
              </ol>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

export function SettingsTab(): ReactNode {
  const dag = usePageDag();
  const inZone = (at: string): ReactNode => (
    <>
      <Time at={at} as="dated" zone={dag.timezone} /> ({dag.timezone})
    </>
  );
  return (
    <div className="halves">
      <Card title="As set in the code">
        <div className="card-body">
          <Facts
            facts={{
              Schedule: dag.schedule ? <code>{dag.schedule.expression}</code> : "None",
              "Time zone": dag.timezone,
              "Start date": dag.startDate && inZone(dag.startDate),
              "End date": dag.endDate && inZone(dag.endDate),
              // A date alone is parsed as UTC, so it stays the same day only there.
              "No tick on":
                dag.except.length > 0 &&
                dag.except.map((date) => <div key={date}>{formatTime(date, "date", "UTC")}</div>),
              Catchup: hasTicks(dag) && (dag.catchup ? "On" : "Off"),
              Key: hasKeys(dag) && "From a function",
              Overlap: hasKeys(dag) ? `${dag.overlap}, for each key` : dag.overlap,
              "Active runs": dag.maxActiveRuns === null ? "No cap" : `Up to ${dag.maxActiveRuns}`,
              "Active runs of a key": dag.maxActiveRunsPerKey && `Up to ${dag.maxActiveRunsPerKey}`,
              Debounce: dag.debounce,
              Priority: dag.priority !== 0 && (dag.priority ?? "From a function"),
              Labels: dag.hasLabels && "Given to each run",
              Around: dag.hasAround && "Wraps each task",
              "Pauses after": dag.maxConsecutiveFailedRuns && plural(dag.maxConsecutiveFailedRuns, "failed run"),
              Timeout: dag.timeout,
              Deadline: dag.deadline,
              Callbacks: dag.callbacks.join(", ") || null,
              Webhook: dag.webhook && (
                <>
                  <code>{dag.webhook.path}</code> ({dag.webhook.scheme})
                </>
              ),
            }}
          />
        </div>
      </Card>
      {dag.paramsSchema && (
        <Card title="Params">
          <div className="card-body">
            <SchemaOutline schema={dag.paramsSchema} />
          </div>
        </Card>
      )}
      {hasTicks(dag) && <Ticks />}
    </div>
  );
}
