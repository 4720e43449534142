import { useQuery } from "@tanstack/react-query";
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
import { circuitName } from "../guards/circuit-card.tsx";

/** The API cuts each list here. */
const LIST_LIMIT = 50;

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
        <span className="count">{count < LIST_LIMIT ? count : `${count}+`}</span>
      </h2>
      <ul>{children}</ul>
    </section>
  );
}

function Entry({ name, when, children }: { name: string; when: ReactNode; children: ReactNode }): ReactNode {
  return (
    <>
      <span>
        <strong className="clip">{name}</strong>
        <span className="muted small nowrap">{when}</span>
      </span>
      <p className="muted small wrap">{children}</p>
    </>
  );
}

function whatWentWrong({ state, note, taskCounts: { failed = 0, skipped = 0 } }: RunSummary): string {
  const counts = [failed > 0 && `${plural(failed, "task")} failed`, skipped > 0 && `${plural(skipped, "task")} skipped`]
    .filter(Boolean)
    .join(", ");
  return `${looks[state].label}: ${note ?? counts}`;
}

/** An outage fails run after run, so each DAG is listed once, by its latest. */
function FailedRuns({ runs }: { runs: RunSummary[] }): ReactNode {
  return [...Map.groupBy(runs, (run) => run.dagId).values()].map(
    ([latest, ...earlier]) =>
      latest && (
        <li key={latest.dagId}>
          <RunLink to={latest}>
            <Entry name={latest.dagId} when={<Relative at={latest.endedAt ?? latest.createdAt} />}>
              {whatWentWrong(latest)}
              {earlier.length > 0 && `. ${plural(earlier.length, "earlier run")} also did not succeed.`}
            </Entry>
          </RunLink>
        </li>
      ),
  );
}

function Groups({ openCircuits, failedRuns, lateRuns, longWaits }: Overview): ReactNode {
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
      <Group title="Open circuits" state="open" count={openCircuits.length}>
        {openCircuits.map((circuit) => (
          <li key={circuitName(circuit)}>
            <CircuitLink to={circuitAddress(circuit)}>
              <Entry
                name={circuitName(circuit)}
                when={
                  circuit.resetAfter ? (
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
      </Group>
      <Group title="Failed or degraded, last 24h" state="failed" count={failedRuns.length}>
        <FailedRuns runs={failedRuns} />
      </Group>
      <Group title="Late runs" state="late" count={lateRuns.length}>
        {lateRuns.map((run) => (
          <li key={`${run.dagId}/${run.runId}`}>
            <RunLink to={run}>
              <Entry
                name={run.dagId}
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
      <Group title="Long waits" state="waiting" count={longWaits.length}>
        {longWaits.map((wait) => (
          <li key={`${wait.dagId}/${wait.runId}`}>
            <RunLink to={wait}>
              <Entry
                name={`${wait.dagId} / ${wait.taskId}`}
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
