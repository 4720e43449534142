import { Background, type Node, type NodeProps, Panel, ReactFlow, useReactFlow, type Viewport } from "@xyflow/react";
import { Maximize, Minus, Plus } from "lucide-react";
import {
  createContext,
  type ReactNode,
  useContext,
  useEffect,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { EdgeLegend, Edges, MAX_DRAWN_EDGES } from "./edges.tsx";
import { type Layout, layOut, type LinkedTask, NODE } from "./layout.ts";

const MARGIN = 28;
/** Below this, names cannot be read, so a graph that would need it opens on one part of itself. */
const READABLE_ZOOM = 0.6;
/** Also bounds the number of tasks in view, which alone are in the page. */
const MIN_ZOOM = 0.3;
const SEARCH_FROM_TASKS = 20;

// States come through a context, so that a change of state leaves React Flow's own store alone.
const RenderTask = createContext<(taskId: string) => ReactNode>(() => null);
const nodeTypes = {
  task: function TaskNode({ id }: NodeProps): ReactNode {
    return useContext(RenderTask)(id);
  },
};

interface Size {
  width: number;
  height: number;
}

function openingViewport(layout: Layout, box: Size, focus: string | undefined): Viewport {
  const fitting = Math.min(1, (box.width - 2 * MARGIN) / layout.width, (box.height - 2 * MARGIN) / layout.height);
  const zoom = fitting >= READABLE_ZOOM ? fitting : 0.8;
  const corner = layout.positions.get(focus ?? "") ?? layout.positions.values().next().value ?? { x: 0, y: 0 };
  const offset = (axis: "x" | "y", side: keyof Size): number => {
    const spare = box[side] - layout[side] * zoom;
    if (spare >= 0) return spare / 2;
    const centred = box[side] / 2 - (corner[axis] + NODE[side] / 2) * zoom;
    return Math.min(MARGIN, Math.max(spare - MARGIN, centred));
  };
  return { x: offset("x", "width"), y: offset("y", "height"), zoom };
}

function Tools({ layout, box, selected }: { layout: Layout; box: Size; selected: string | undefined }): ReactNode {
  const flow = useReactFlow();
  const [found, setFound] = useState<string>();
  const focus = found ?? selected;
  useEffect(() => void flow.setViewport(openingViewport(layout, box, focus)), [flow, layout, box, focus]);
  const find = (text: string): void => {
    const names = text === "" ? [] : [...layout.positions.keys()];
    setFound(
      names.find((name) => name === text) ?? names.find((name) => name.toLowerCase().includes(text.toLowerCase())),
    );
  };
  return (
    <>
      <Edges layout={layout} selected={focus} />
      {layout.positions.size >= SEARCH_FROM_TASKS && (
        <Panel position="top-right" className="graph-find">
          <input
            type="search"
            aria-label="Find a task"
            placeholder="Find a task"
            onChange={(event) => find(event.target.value.trim())}
          />
        </Panel>
      )}
      <Panel position="bottom-left" className="graph-tools">
        <button className="button" aria-label="Zoom in" onClick={() => void flow.zoomIn()}>
          <Plus />
        </button>
        <button className="button" aria-label="Zoom out" onClick={() => void flow.zoomOut()}>
          <Minus />
        </button>
        <button
          className="button"
          aria-label="Reset the view"
          onClick={() => void flow.setViewport(openingViewport(layout, box, focus))}
        >
          <Maximize />
        </button>
        {layout.edges.length > MAX_DRAWN_EDGES && <span className="tag">Select a task to see its edges</span>}
      </Panel>
    </>
  );
}

interface TaskGraphProps {
  tasks: LinkedTask[];
  selected: string | undefined;
  renderTask: (taskId: string) => ReactNode;
}

export function TaskGraph({ tasks, selected, renderTask }: TaskGraphProps): ReactNode {
  const id = useId();
  const layout = useMemo(() => layOut(tasks), [tasks]);
  // With no handles to measure, React Flow knows from the start which nodes are out of view.
  const nodes = useMemo(
    () =>
      [...layout.positions].map(([taskId, position]): Node => ({
        id: taskId,
        type: "task",
        position,
        data: {},
        ...NODE,
        measured: NODE,
        handles: [],
      })),
    [layout],
  );
  const frame = useRef<HTMLDivElement>(null);
  const [box, setBox] = useState<Size>();
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setBox(entry?.contentRect));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  return (
    <>
      <div ref={frame} className="graph" style={{ height: Math.max(220, layout.height + 3 * MARGIN) }}>
        {box && (
          <RenderTask value={renderTask}>
            <ReactFlow
              id={id}
              aria-label="Tasks and what each comes after"
              nodes={nodes}
              nodeTypes={nodeTypes}
              defaultViewport={openingViewport(layout, box, selected)}
              minZoom={MIN_ZOOM}
              maxZoom={1.5}
              onlyRenderVisibleElements
              nodesDraggable={false}
              nodesConnectable={false}
              nodesFocusable={false}
              elementsSelectable={false}
              zoomOnScroll={false}
              preventScrolling={false}
            >
              <Background gap={20} />
              <Tools key={selected} layout={layout} box={box} selected={selected} />
            </ReactFlow>
          </RenderTask>
        )}
      </div>
      <EdgeLegend layout={layout} />
    </>
  );
}
