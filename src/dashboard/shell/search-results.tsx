import { Link } from "@tanstack/react-router";
import { KeyRound, List, Tag, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import type { Found } from "../data/found.ts";
import { looks } from "../format/states.ts";
import { formatCount, plural } from "../format/words.ts";
import { RunLink } from "../ui/links.tsx";
import { Glyph } from "../ui/state.tsx";

/** Given the mark by which the arrow keys find it. */
type Result = (cell: { "data-cell": string }) => ReactNode;

const line = (icon: ReactNode, name: string, about: string): ReactNode => (
  <>
    {icon}
    <strong className="clip">{name}</strong> <span className="muted small clip">{about}</span>
  </>
);

function resultsOf({ text, dags, moreDags, keys, hasLabel, runs, hasMoreRuns }: Found): Result[] {
  const results: Result[] = dags.map((dagId) => (cell) => (
    <Link {...cell} to="/dags/$dagId" params={{ dagId }}>
      {line(<Workflow />, dagId, "DAG")}
    </Link>
  ));
  if (moreDags > 0)
    results.push((cell) => (
      <Link {...cell} to="/" search={{ q: text }}>
        {line(<List />, `${formatCount(moreDags)} more`, "DAGs")}
      </Link>
    ));
  if (hasLabel)
    results.push((cell) => (
      <Link {...cell} to="/runs" search={{ label: text }}>
        {line(<Tag />, text, "Label")}
      </Link>
    ));
  for (const key of keys)
    results.push((cell) => (
      <Link {...cell} to="/runs" search={{ key }}>
        {line(<KeyRound />, key, "Key")}
      </Link>
    ));
  const runResults = runs.map((run): Result => (cell) => (
    <RunLink {...cell} to={run}>
      {line(<Glyph state={run.state} />, run.runId, `Run of ${run.dagId}, ${looks[run.state].label.toLowerCase()}`)}
    </RunLink>
  ));
  // Enter opens the first, so a run whose whole id was typed leads.
  const leads = runs[0]?.runId === text && dags[0] !== text;
  const all = leads ? [...runResults, ...results] : [...results, ...runResults];
  if (hasMoreRuns)
    all.push((cell) => (
      <Link {...cell} to="/runs" search={{ q: text }}>
        {line(<List />, "More", "Runs")}
      </Link>
    ));
  return all;
}

export function SearchResults({ found }: { found: Found }): ReactNode {
  const results = resultsOf(found);
  return (
    <>
      <p role="status" className={results.length > 0 ? "unseen" : undefined}>
        {results.length > 0 ? plural(results.length, "result") : "Nothing matches."}
      </p>
      <ul className="items found">
        {results.map((result, index) => (
          <li key={index}>{result({ "data-cell": `${index + 1},0` })}</li>
        ))}
      </ul>
    </>
  );
}
