import type { Circuit } from "bide/client";
import type { ReactNode } from "react";
import { circuitAddress } from "../../data/queries.ts";
import { withLocalTimes } from "../../format/time.ts";
import { plural } from "../../format/words.ts";
import { Notice } from "../../ui/feedback.tsx";
import { Facts } from "../../ui/layout.tsx";
import { CircuitLink } from "../../ui/links.tsx";
import { Pips } from "../../ui/meter.tsx";
import { Badge, Glyph } from "../../ui/state.tsx";
import { Countdown, Relative } from "../../ui/time.tsx";
import { CircuitActions } from "./circuit-actions.tsx";
import { circuitName, failuresInWords, whileOpen } from "./circuit-words.ts";

function NextProbe({ circuit: { state, resetAfter, waiting } }: { circuit: Circuit }): ReactNode {
  if (state === "half_open") return waiting > 0 ? "A probe decides whether it closes" : "The next task runs as a probe";
  return resetAfter === null ? (
    "Open until it is reset"
  ) : (
    <>
      Next probe <Countdown at={resetAfter} />
    </>
  );
}

export function CircuitCard({ circuit }: { circuit: Circuit }): ReactNode {
  const { state, openedAt, waiting } = circuit;
  const lastFailure = circuit.failures.at(-1);
  return (
    <section className="card" tabIndex={-1} aria-label={`Circuit ${circuitName(circuit)}`}>
      <div className="card-head">
        <h2 className="wrap">
          <CircuitLink to={circuitAddress(circuit)}>{circuitName(circuit)}</CircuitLink>
        </h2>
        <span role="status">
          <Badge state={state} />
        </span>
      </div>
      <div className="card-body stack">
        {state !== "closed" && (
          <Notice tone={state === "open" ? "bad" : "wait"} icon={<Glyph state={state} />}>
            <p className="sentence">{withLocalTimes(circuit.openedReason ?? "")}</p>
            <p className="countdown">
              <NextProbe circuit={circuit} />
            </p>
          </Notice>
        )}
        {state === "closed" && (
          <div className="stack tight small">
            {failuresInWords(circuit)}
            <Pips used={circuit.failureCount} total={circuit.maxFailures} tone="bad" />
          </div>
        )}
        <Facts
          facts={{
            Opened: openedAt && <Relative at={openedAt} />,
            "Last failure": !openedAt && lastFailure && <Relative at={lastFailure} />,
            "While open": whileOpen(circuit),
            // While it is open the notice has the time, which by hand may differ from this.
            "Probes after": state === "closed" && (circuit.resetDelay ?? "Never"),
            Waiting: waiting > 0 && plural(waiting, "task"),
          }}
        />
        <CircuitActions circuit={circuit} />
      </div>
    </section>
  );
}
