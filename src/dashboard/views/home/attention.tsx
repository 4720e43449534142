import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { Overview, RunSummary } from "bide/client";
import type { ReactNode } from "react";
import { api } from "../../data/api.ts";
import { circuitAddress } from "../../data/queries.ts";
import { looks, type State } from "../../format/states.ts";
import { withLocalTimes } from "../../format/time.ts";
import { plural } from "../../format/words.ts";
import { Loaded, Notice } from "../../ui/feedback.tsx";
import { CircuitLink, RunLink } from "../../ui/links.tsx";
import { Glyph, Tile } from "../../ui/state.tsx";
import { Countdown, Elapsed, Relative } from "../../ui/time.tsx";
import { circuitName } from "../guards/circuit-words.ts";

function Group({
  title,
  state,
  count,
  children,
}: {
  title: string;
  state: State;
  count: number;
  children: ReactNode;
}): ReactNode {
  if (count === 0) return null;
  return (
    <section className="card" data-tone={looks[state].tone} aria-label={title}>
      <h2>
        <Tile state={state} />
        {title}
        <span className="count">{count.toLocaleString()}</span>
      </h2>
      <ul>{children}</ul>
    </section>
  );
}

function Entry({
  name,
  when,
  others = 0,
  children,
}: {
  name: string;
  when: ReactNode;
  others?: number;
  children: ReactNode;
}): ReactNode {
  return (
    <>
      <span>
        <strong className="clip">{name}</strong>
        <span className="muted small nowrap">{when}</span>
      </span>
      <p className="muted small wrap">{children}</p>
      {others > 0 && <p className="muted small">and {plural(others, "more run")}</p>}
    </>
  );
}

function whatWentWrong({ state, note, taskCounts: { failed = 0, skipped = 0 } }: RunSummary): string {
  const counts = [failed > 0 && `${plural(failed, "task")} failed`, skipped > 0 && `${plural(skipped, "task")} skipped`]
    .filter(Boolean)
    .join(", ");
  return `${looks[state].label}: ${note ?? counts}`;
}

/** An outage hits run after run, so each DAG is listed once, by its first entry, with how many others it has. */
function oncePerDag<Item extends { dagId: string }>(items: Item[], dags: Overview["failedDags"]): [Item, number][] {
  const byDag = Map.groupBy(items, (item) => item.dagId);
  return dags.flatMap(({ dagId, runs }) => {
    const first = byDag.get(dagId)?.[0];
    return first ? [[first, runs - 1]] : [];
  });
}

function Groups(overview: Overview): ReactNode {
  const { openCircuits, failedRuns, failedDags, lateRuns, lateDags, longWaits, waitingDags, totals } = overview;
  if ([openCircuits, failedRuns, lateRuns, longWaits].every((list) => list.length === 0)) {
    return (
      <Notice tone="good" icon={<Glyph state="success" />}>
        <strong>Nothing needs attention.</strong> No circuit is open, no run is late or has failed in the last 24 hours,
        and no task has waited long.
      </Notice>
    );
  }
  return (
    <div className="attention">
      <Group title="Open circuits" state="open" count={totals.openCircuits}>
        {openCircuits.map((circuit) => (
          <li key={circuitName(circuit)}>
            <CircuitLink to={circuitAddress(circuit)}>
              <Entry
                name={circuitName(circuit)}
                when={
                  circuit.state === "half_open" ? (
                    "half open"
                  ) : circuit.resetAfter ? (
                    <>
                      probe <Countdown at={circuit.resetAfter} />
                    </>
                  ) : (
                    "until reset"
                  )
                }
              >
                <span className="sentence">{circuit.openedReason}</span>
              </Entry>
            </CircuitLink>
          </li>
        ))}
        {totals.openCircuits > openCircuits.length && (
          <li>
            <Link to="/circuits" className="muted small">
              and {plural(totals.openCircuits - openCircuits.length, "more circuit")}
            </Link>
          </li>
        )}
      </Group>
      <Group title="Failed or degraded, last 24h" state="failed" count={totals.failedRuns}>
        {oncePerDag(failedRuns, failedDags).map(([run, others]) => (
          <li key={run.dagId}>
            <RunLink to={run}>
              <Entry name={run.dagId} when={<Relative at={run.endedAt ?? run.createdAt} />} others={others}>
                {withLocalTimes(whatWentWrong(run))}
              </Entry>
            </RunLink>
          </li>
        ))}
      </Group>
      <Group title="Late runs" state="late" count={totals.lateRuns}>
        {oncePerDag(lateRuns, lateDags).map(([run, others]) => (
          <li key={run.dagId}>
            <RunLink to={run}>
              <Entry
                name={run.dagId}
                others={others}
                when={
                  <>
                    triggered <Relative at={run.createdAt} />
                  </>
                }
              >
                {run.runId} is past its deadline and still {run.state}
              </Entry>
            </RunLink>
          </li>
        ))}
      </Group>
      <Group title="Long waits" state="waiting" count={totals.longWaits}>
        {oncePerDag(longWaits, waitingDags).map(([wait, others]) => (
          <li key={wait.dagId}>
            <RunLink to={wait}>
              <Entry
                name={`${wait.dagId} / ${wait.taskId}`}
                others={others}
                when={
                  <>
                    for <Elapsed of={{ startedAt: wait.since, endedAt: null }} />
                  </>
                }
              >
                {withLocalTimes(wait.reason)}
              </Entry>
            </RunLink>
          </li>
        ))}
      </Group>
    </div>
  );
}

export function Attention(): ReactNode {
  const overview = useQuery({ queryKey: ["overview"], queryFn: () => api.overview() });
  return <Loaded query={overview}>{(data) => <Groups {...data} />}</Loaded>;
}
