import { Link, useParams } from "@tanstack/react-router";
import type { Circuit, CircuitEvent, Page } from "bide/client";
import type { ReactNode } from "react";
import { circuitStates } from "../../../contract/states.ts";
import { api } from "../../data/api.ts";
import { type CircuitAddress, circuitAddress, useCircuit } from "../../data/queries.ts";
import { useSearchValue } from "../../data/use-search-value.ts";
import type { Tone } from "../../format/states.ts";
import { Empty, Loaded } from "../../ui/feedback.tsx";
import { Card, PageHead } from "../../ui/layout.tsx";
import { DagLink } from "../../ui/links.tsx";
import { List, useList } from "../../lists/list.tsx";
import { BY_AGE } from "../../lists/pager.tsx";
import { SearchBox, useSearchText, useStateFilter } from "../../lists/filters.tsx";
import { Time } from "../../ui/time.tsx";
import { CircuitCard } from "./circuit-card.tsx";
import { circuitName } from "./circuit-words.ts";
import { UnknownKey } from "./unknown-key.tsx";

const PAGE_SIZE = 30;
/** Starts the cursor of a page that lies among the closed circuits. */
const CLOSED = "closed.";

/** The API lists by name, so this reads all that are not closed, and then the others. */
async function readOpenFirst(search: string | undefined, cursor: string | undefined): Promise<Page<Circuit>> {
  const isAmongClosed = cursor?.startsWith(CLOSED);
  const open = isAmongClosed
    ? { items: [], nextCursor: null }
    : await api.listCircuits({ search, state: ["open", "half_open"], cursor, limit: PAGE_SIZE });
  if (open.nextCursor !== null) return open;
  const closed = await api.listCircuits({
    search,
    state: ["closed"],
    cursor: isAmongClosed ? cursor?.slice(CLOSED.length) : undefined,
    limit: PAGE_SIZE,
  });
  // One that closed between the two requests is in both.
  const byName = new Map([...open.items, ...closed.items].map((circuit) => [circuitName(circuit), circuit]));
  return { items: [...byName.values()], nextCursor: closed.nextCursor && CLOSED + closed.nextCursor };
}

/** A reset can take a circuit off the page, and its card must not go on saying that it is open. */
function ListedCircuit({ listed, hasLeft }: { listed: Circuit; hasLeft: boolean }): ReactNode {
  const own = useCircuit(circuitAddress(listed), hasLeft).data;
  return <CircuitCard circuit={(hasLeft && own) || listed} />;
}

export function CircuitsPage(): ReactNode {
  const [state, stateChips] = useStateFilter(circuitStates);
  const search = useSearchText();
  const circuits = useList(["circuits", state, search], (cursor) =>
    state ? api.listCircuits({ search, state: [state], cursor, limit: PAGE_SIZE }) : readOpenFirst(search, cursor),
  );
  const empty =
    state || search ? (
      <Empty title="No circuit matches">
        The search looks at DAGs, tasks and keys, and for a shared circuit at its key.
      </Empty>
    ) : (
      <Empty title="No circuits">
        Give a task a <code>circuitBreaker</code> and it appears here.
      </Empty>
    );
  return (
    <>
      <PageHead
        title="Circuits"
        actions={
          <>
            {stateChips}
            <SearchBox label="Search circuits" />
          </>
        }
      >
        <p className="muted">
          A circuit opens when its task keeps failing, and stops calling it until a probe succeeds.
        </p>
      </PageHead>
      <List query={circuits} keyOf={circuitName} empty={<div className="card">{empty}</div>}>
        {(items, hasLeft) => (
          <div className="cards">
            {items.map((circuit) => (
              <ListedCircuit key={circuitName(circuit)} listed={circuit} hasLeft={hasLeft(circuit)} />
            ))}
          </div>
        )}
      </List>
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
  const history = useList(["circuit history", dagId, taskId, key], (cursor) =>
    api.listCircuitHistory(dagId, taskId, { key, cursor, limit: PAGE_SIZE }),
  );
  return (
    <Card title="History">
      <List
        query={history}
        keyOf={({ at, event }) => at + event}
        empty={<Empty title="This circuit has never opened" />}
        labels={BY_AGE}
      >
        {(items) => (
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
      </List>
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
          <>
            <UnknownKey circuit={circuit} />
            <div className="halves">
              <CircuitCard circuit={circuit} />
              <CircuitHistory address={address} />
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}
