import { Link } from "@tanstack/react-router";
import type { DagTask } from "bide/client";
import type { ReactNode } from "react";
import { plural } from "../../format/words.ts";
import { Facts } from "../../ui/layout.tsx";

const MAX_NAMED_UPSTREAM = 6;

export function TaskOptions({ task }: { task: DagTask }): ReactNode {
  const { circuitBreaker: circuit, upstream } = task;
  const executes = task.kind === "task" || task.kind === "sensor";
  return (
    <Facts
      facts={{
        Kind: task.kind,
        After: upstream.length > MAX_NAMED_UPSTREAM ? plural(upstream.length, "task") : upstream.join(", ") || null,
        "Trigger rule": upstream.length > 0 && task.triggerRule,
        "Each item of": task.each,
        Condition: task.hasWhen && "Has a when",
        Retries: executes && task.retries,
        "Retry delay": task.retries > 0 && `${task.retryDelay}, ${task.backoff}`,
        "Retry policy": task.hasRetryPolicy && "Yes",
        Timeout: executes && task.timeout,
        Deadline: task.deadline,
        Wait: task.wait,
        "Poke interval": task.interval,
        "Longest wait": task.worstCaseWait,
        Circuit: circuit && (
          <Link to="/circuits" className="link">
            {plural(circuit.maxFailures, "failure")} {circuit.window ? `in ${circuit.window}` : "in a row"}
          </Link>
        ),
        "While open": circuit?.whenOpen,
        Pool: task.pool && (
          <Link to="/pools" className="link">
            {task.pool}
          </Link>
        ),
        Concurrency: task.concurrency,
        Priority: task.priority !== 0 && task.priority,
        Queue: task.queue,
        "Depends on past": task.dependsOnPast && "Yes",
        Updates: task.updates.join(", ") || null,
      }}
    />
  );
}
