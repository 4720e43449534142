import { ViewportPortal } from "@xyflow/react";
import { type ReactNode, useMemo } from "react";
import { type Edge, type EdgeKind, type Layout, NODE, type Point } from "./layout.ts";

/** More lines than this are slow to paint and tell nothing, so only the selected task's are drawn. */
export const MAX_DRAWN_EDGES = 6000;

function curve(from: Point, to: Point): string {
  const middle = (from.x + to.x) / 2;
  return `C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
}

function edgePath({ from, to, via }: Edge, { positions }: Layout): { line: string; tip: string } {
  const side = (taskId: string, offset: number): Point => {
    const { x = 0, y = 0 } = positions.get(taskId) ?? {};
    return { x: x + offset, y: y + NODE.height / 2 };
  };
  let at = side(from, NODE.width);
  let path = `M${at.x} ${at.y}`;
  for (const { x, y } of via) {
    path += `${curve(at, { x: x - NODE.width / 2, y })}h${NODE.width}`;
    at = { x: x + NODE.width / 2, y };
  }
  const tip = side(to, -6);
  return { line: `${path}${curve(at, side(to, -8))}h6`, tip: `M${tip.x} ${tip.y - 3.5}l4 3.5l-4 3.5` };
}

/** A path for each kind. An element for each edge, as React Flow would make, is what slows a large graph. */
function paths(edges: Edge[], layout: Layout): ReactNode {
  return [...Map.groupBy(edges, ({ kind }) => kind)].map(([kind, group]) => {
    const parts = group.map((edge) => edgePath(edge, layout));
    return (
      <g key={kind}>
        <path data-edge={kind} d={parts.map(({ line }) => line).join("")} />
        <path d={parts.map(({ tip }) => tip).join("")} />
      </g>
    );
  });
}

export function Edges({ layout, selected }: { layout: Layout; selected: string | undefined }): ReactNode {
  const all = useMemo(() => layout.edges.length <= MAX_DRAWN_EDGES && paths(layout.edges, layout), [layout]);
  const near = useMemo(
    () =>
      paths(
        layout.edges.filter(({ from, to }) => from === selected || to === selected),
        layout,
      ),
    [layout, selected],
  );
  return (
    <ViewportPortal>
      <svg className="graph-edges" aria-hidden>
        {all}
        <g className="near">{near}</g>
      </svg>
    </ViewportPortal>
  );
}

const meanings: [EdgeKind, string][] = [
  ["settled", "Taken however it ended"],
  ["teardown", "From a set-up to its teardown"],
];

/** Of the unusual edges that this graph has. */
export function EdgeLegend({ layout }: { layout: Layout }): ReactNode {
  const present = useMemo(() => meanings.filter(([kind]) => layout.edges.some((edge) => edge.kind === kind)), [layout]);
  if (present.length === 0) return null;
  return (
    <ul className="legend edge-legend">
      {present.map(([kind, meaning]) => (
        <li key={kind}>
          <svg width={28} height={4} aria-hidden>
            <path data-edge={kind} d="M2 2h24" />
          </svg>
          {meaning}
        </li>
      ))}
    </ul>
  );
}
