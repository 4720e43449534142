import type { ReactNode } from "react";
import { type TaskCounts, taskStates } from "../../contract/states.ts";
import { looks, type State } from "../format/states.ts";
import { formatCount } from "../format/words.ts";

export function Glyph({ state }: { state: State }): ReactNode {
  return (
    <svg className="glyph" viewBox="0 0 16 16" data-state={state} data-tone={looks[state].tone} aria-hidden>
      <path d={looks[state].path} />
    </svg>
  );
}

export function Badge({ state }: { state: State }): ReactNode {
  return (
    <span className="badge" data-tone={looks[state].tone}>
      <Glyph state={state} />
      {looks[state].label}
    </span>
  );
}

/** A state without its name: whatever holds it must say the name. */
export function Tile({ state }: { state: State }): ReactNode {
  return (
    <span className="tile" data-state={state} data-tone={looks[state].tone}>
      <Glyph state={state} />
    </span>
  );
}

export const countedStates = (counts: TaskCounts): { state: (typeof taskStates)[number]; count: number }[] =>
  taskStates.map((state) => ({ state, count: counts[state] ?? 0 })).filter(({ count }) => count > 0);

export function StateCounts({ counts }: { counts: TaskCounts }): ReactNode {
  return (
    <ul className="legend">
      {countedStates(counts).map(({ state, count }) => (
        <li key={state}>
          <Glyph state={state} />
          {formatCount(count)} {looks[state].label.toLowerCase()}
        </li>
      ))}
    </ul>
  );
}
