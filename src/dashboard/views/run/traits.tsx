import { Link } from "@tanstack/react-router";
import type { RunSummary } from "bide/client";
import type { ReactNode } from "react";

/** A run's key and labels. Each leads to the runs that share it: a key within its DAG, a label across all. */
export function Traits({ run: { dagId, key, labels } }: { run: RunSummary }): ReactNode {
  return (
    <>
      {key !== null && (
        <Link to="/dags/$dagId/runs" params={{ dagId }} search={{ key }} className="tag trait clip" title={key}>
          Key <strong>{key}</strong>
        </Link>
      )}
      {Object.entries(labels).map(([name, value]) => (
        <Link key={name} to="/runs" search={{ label: `${name}:${value}` }} className="tag trait clip" title={value}>
          {name}:<strong>{value}</strong>
        </Link>
      ))}
    </>
  );
}
