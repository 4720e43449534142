import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import type { CircuitEvent } from "bide/client";
import type { ReactNode } from "react";
import { circuitStates } from "../../../contract/states.ts";
import { api } from "../../data/api.ts";
import { type CircuitAddress, useCircuit } from "../../data/queries.ts";
import { useSearchValue } from "../../data/use-search-value.ts";
import { looks, type Tone } from "../../format/states.ts";
import { Chips } from "../../ui/chips.tsx";
import { Empty, Loaded } from "../../ui/feedback.tsx";
import { Card, PageHead } from "../../ui/layout.tsx";
import { DagLink } from "../../ui/links.tsx";
import { Pager, usePaging } from "../../ui/pager.tsx";
import { Time } from "../../ui/time.tsx";
import { CircuitCard, circuitName } from "./circuit-card.tsx";

export function CircuitsPage(): ReactNode {
  const [asked, setState] = useSearchValue("state");
  const state = circuitStates.find((known) => known === asked?.toLowerCase());
  const paging = usePaging(state);
  const query = { state: state && [state], cursor: paging.cursor, limit: 30 };
  const circuits = useQuery({
    queryKey: ["circuits", query],
    queryFn: () => api.listCircuits(query),
    placeholderData: keepPreviousData,
  });
  const options = circuitStates.map((value) => ({ value, label: looks[value].label }));
  return (
    <>
      <PageHead title="Circuits" actions={<Chips label="State" options={options} chosen={state} onChoose={setState} />}>
        <p className="muted">
          A circuit opens when its task keeps failing, and stops calling it until a probe succeeds.
        </p>
      </PageHead>
      <Loaded query={circuits}>
        {({ items, nextCursor }) => (
          <>
            {items.length === 0 && (
              <div className="card">
                {state ? (
                  <Empty title={`No circuit is ${looks[state].label.toLowerCase()}`} />
                ) : (
                  <Empty title="No circuits">
                    Give a task a <code>circuitBreaker</code> and it appears here.
                  </Empty>
                )}
              </div>
            )}
            <div className="cards">
              {items
                .toSorted((a, b) => Number(a.state === "closed") - Number(b.state === "closed"))
                .map((circuit) => (
                  <CircuitCard key={circuitName(circuit)} circuit={circuit} />
                ))}
            </div>
            <Pager paging={paging} nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </>
  );
}

const events: Record<CircuitEvent["event"], { label: string; tone: Tone }> = {
  opened: { label: "Opened", tone: "bad" },
  reopened: { label: "Opened again", tone: "bad" },
  opened_by_hand: { label: "Opened by hand", tone: "warn" },
  closed: { label: "Closed", tone: "good" },
  reset: { label: "Reset", tone: "good" },
};

function CircuitHistory({ address: { dagId, taskId, key } }: { address: CircuitAddress }): ReactNode {
  const paging = usePaging();
  const query = { key, cursor: paging.cursor, limit: 30 };
  const history = useQuery({
    queryKey: ["circuit history", dagId, taskId, query],
    queryFn: () => api.listCircuitHistory(dagId, taskId, query),
  });
  return (
    <Card title="History">
      <Loaded query={history}>
        {({ items, nextCursor }) => (
          <>
            {items.length === 0 ? (
              <Empty title="This circuit has never opened" />
            ) : (
              <ol className="card-body thread">
                {items.map(({ at, event, reason }, index) => (
                  <li key={index} data-tone={events[event].tone}>
                    <span className="row spread">
                      <strong>{events[event].label}</strong>
                      <span className="muted">
                        <Time at={at} />
                      </span>
                    </span>
                    <p className="muted sentence">{reason}</p>
                  </li>
                ))}
              </ol>
            )}
            <Pager paging={paging} nextCursor={nextCursor} labels={["Newer", "Older"]} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

export function CircuitPage(): ReactNode {
  const [key] = useSearchValue("key");
  const address = { ...useParams({ from: "/circuits/$dagId/$taskId" }), key };
  const query = useCircuit(address);
  return (
    <>
      <PageHead
        title={`Circuit of ${address.taskId}`}
        crumbs={
          <>
            <Link to="/circuits" activeOptions={{ exact: true }}>
              Circuits
            </Link>
            <DagLink dagId={address.dagId} />
          </>
        }
      />
      <Loaded query={query}>
        {(circuit) => (
          <div className="halves">
            <CircuitCard circuit={circuit} />
            <CircuitHistory address={address} />
          </div>
        )}
      </Loaded>
    </>
  );
}
