import { Link } from "@tanstack/react-router";
import type { DagTask } from "bide/client";
import { Box, Layers, Mail, Moon, Radar, X } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { useDagTasks } from "../../data/queries.ts";
import { useSearchValue } from "../../data/use-search-value.ts";
import { TaskGraph } from "../../graph/task-graph.tsx";
import { Empty, Loaded } from "../../ui/feedback.tsx";
import { Card } from "../../ui/layout.tsx";
import { usePageDag } from "./dag-context.ts";
import { TaskOptions } from "./task-options.tsx";

const icons = { task: Box, sensor: Radar, sleep: Moon, event: Mail };

function summary({ kind, each, wait, retries, circuitBreaker, pool, teardownOf }: DagTask): string {
  if (kind !== "task") return `${kind}, ${kind === "sleep" ? "" : "up to "}${wait}`;
  const traits = [
    teardownOf && "teardown",
    each && "mapped",
    retries > 0 && `${retries + 1} tries`,
    circuitBreaker && "circuit",
    pool && "pool",
  ];
  return traits.filter(Boolean).join(", ") || "task";
}

function Graph({ tasks }: { tasks: DagTask[] }): ReactNode {
  const byId = useMemo(() => new Map(tasks.map((task) => [task.taskId, task])), [tasks]);
  const [selected, select] = useSearchValue("task");
  const chosen = byId.get(selected ?? "");

  function renderTask(taskId: string): ReactNode {
    const task = byId.get(taskId);
    if (!task) return null;
    const Icon = task.each ? Layers : icons[task.kind];
    return (
      <Link
        to="."
        search={{ task: taskId }}
        replace
        resetScroll={false}
        className={`node${task.each ? " mapped" : ""}${taskId === selected ? " selected" : ""}`}
        data-tone="idle"
        title={taskId}
      >
        <Icon className="muted" />
        <div>
          <strong className="clip">{taskId}</strong>
          <small className="clip">{summary(task)}</small>
        </div>
      </Link>
    );
  }

  return (
    <div className="run-body">
      <Card title="Graph" aside={<span className="muted small">Select a task to see its options</span>}>
        {tasks.length > 0 ? (
          <TaskGraph tasks={tasks} selected={selected} renderTask={renderTask} />
        ) : (
          <Empty title="No tasks">Each past run still shows the graph that it ran with.</Empty>
        )}
      </Card>
      {chosen && (
        <aside className="card task-panel" aria-label={`Task ${chosen.taskId}`}>
          <div className="card-head">
            <h2 className="wrap">{chosen.taskId}</h2>
            <button className="button quiet" aria-label="Close the task" onClick={() => select(undefined)}>
              <X />
            </button>
          </div>
          <section>
            <TaskOptions task={chosen} />
          </section>
        </aside>
      )}
    </div>
  );
}

export function GraphTab(): ReactNode {
  return <Loaded query={useDagTasks(usePageDag())}>{(tasks) => <Graph tasks={tasks} />}</Loaded>;
}
