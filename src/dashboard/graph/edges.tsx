import { ViewportPortal } from "@xyflow/react";
import { type ReactNode, useMemo } from "react";
import { type Edge, type Layout, NODE, type Point } from "./layout.ts";

/** More lines than this are slow to paint and tell nothing, so only the selected task's are drawn. */
export const MAX_DRAWN_EDGES = 6000;

function curve(from: Point, to: Point): string {
  const middle = (from.x + to.x) / 2;
  return `C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
}

function edgePath({ from, to, via }: Edge, { positions }: Layout): string {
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
  return `${path}${curve(at, side(to, -8))}h6m-4 -3.5l4 3.5l-4 3.5`;
}

/** All edges as two paths. An element for each, as React Flow would make, is what slows a large graph. */
export function Edges({ layout, selected }: { layout: Layout; selected: string | undefined }): ReactNode {
  const all = useMemo(
    () => (layout.edges.length > MAX_DRAWN_EDGES ? "" : layout.edges.map((edge) => edgePath(edge, layout)).join("")),
    [layout],
  );
  const near = useMemo(
    () =>
      layout.edges
        .filter(({ from, to }) => from === selected || to === selected)
        .map((edge) => edgePath(edge, layout))
        .join(""),
    [layout, selected],
  );
  return (
    <ViewportPortal>
      <svg className="graph-edges" aria-hidden>
        <path d={all} />
        <path d={near} className="near" />
      </svg>
    </ViewportPortal>
  );
}
