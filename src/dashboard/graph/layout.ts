import { Graph, layout as dagreLayout } from "@dagrejs/dagre";

export const NODE = { width: 176, height: 52 };
const GAP = { x: 44, y: 20 };

// Dagre draws the nicest graphs, but its time grows steeply: on 500 tasks it takes seconds.
const DAGRE_MAX_TASKS = 60;
const DAGRE_MAX_EDGES = 120;

export interface Point {
  x: number;
  y: number;
}

export interface LinkedTask {
  taskId: string;
  upstream: string[];
  settled?: string[];
  teardownOf?: string | null;
}

export type EdgeKind = "after" | "settled" | "teardown";

export interface Edge {
  kind: EdgeKind;
  from: string;
  to: string;
  /** Points to pass through, which lead it around other tasks. */
  via: Point[];
}

export interface Layout {
  /** Top left corners. */
  positions: Map<string, Point>;
  edges: Edge[];
  width: number;
  height: number;
}

type Placed = Pick<Layout, "positions" | "edges">;

function placeByDagre(tasks: LinkedTask[], edges: Edge[]): Placed {
  // Dagre keeps nodes as keys of plain objects, where a task called "constructor" would be lost.
  const key = (taskId: string): string => `task:${taskId}`;
  const graph = new Graph().setGraph({ rankdir: "LR", ranksep: GAP.x, nodesep: GAP.y });
  for (const { taskId } of tasks) graph.setNode(key(taskId), { ...NODE });
  for (const { from, to } of edges) graph.setEdge(key(from), key(to), {});
  dagreLayout(graph);
  const corner = ({ x, y }: Point): Point => ({ x: x - NODE.width / 2, y: y - NODE.height / 2 });
  // Dagre's points alternate between the gaps and the columns that an edge crosses.
  const crossings = (points: Point[]): Point[] => points.slice(1, -1).filter((_, index) => index % 2 === 1);
  return {
    positions: new Map(tasks.map(({ taskId }) => [taskId, corner(graph.node(key(taskId)) as Point)])),
    edges: edges.map((edge) => ({
      ...edge,
      via: crossings((graph.edge(key(edge.from), key(edge.to)) as { points: Point[] }).points),
    })),
  };
}

/** One pass: a column for each depth, ordered by the mean row of each task's upstream tasks. */
function placeInColumns(tasks: LinkedTask[], edges: Edge[]): Placed {
  const depths = new Map<string, number>();
  const columns: LinkedTask[][] = [];
  for (const task of tasks) {
    const depth = task.upstream.reduce((deepest, id) => Math.max(deepest, (depths.get(id) ?? 0) + 1), 0);
    depths.set(task.taskId, depth);
    (columns[depth] ??= []).push(task);
  }
  const positions = new Map<string, Point>();
  const meanY = ({ upstream }: LinkedTask): number =>
    upstream.reduce((sum, id) => sum + (positions.get(id)?.y ?? 0), 0) / (upstream.length || 1);
  columns.forEach((column, depth) => {
    const ordered = column.map((task) => ({ task, y: meanY(task) })).sort((a, b) => a.y - b.y);
    ordered.forEach(({ task }, row) =>
      positions.set(task.taskId, { x: depth * (NODE.width + 2 * GAP.x), y: row * (NODE.height + GAP.y) }),
    );
  });
  return { positions, edges };
}

function kindOfEdge(from: string, { settled, teardownOf }: LinkedTask): EdgeKind {
  if (from === teardownOf) return "teardown";
  return settled?.includes(from) ? "settled" : "after";
}

/** `tasks` has upstream tasks first, as the API lists them. */
export function layOut(tasks: LinkedTask[]): Layout {
  const edges = tasks.flatMap((task) =>
    task.upstream.map((from) => ({ kind: kindOfEdge(from, task), from, to: task.taskId, via: [] })),
  );
  const small = tasks.length <= DAGRE_MAX_TASKS && edges.length <= DAGRE_MAX_EDGES;
  const placed = (small ? placeByDagre : placeInColumns)(tasks, edges);
  const corners = [...placed.positions.values()];
  return {
    ...placed,
    width: Math.max(0, ...corners.map(({ x }) => x)) + NODE.width,
    height: Math.max(0, ...corners.map(({ y }) => y)) + NODE.height,
  };
}
