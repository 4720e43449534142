import { Link } from "@tanstack/react-router";
import type { DagTask } from "bide/client";
import type { ReactNode } from "react";
import { changedOptions } from "../../../contract/plain-options.ts";
import { plural } from "../../format/words.ts";
import { Facts } from "../../ui/layout.tsx";

const MAX_NAMED_UPSTREAM = 6;

const delay = (first: string, backoff: DagTask["intervalBackoff"], most: string | null): string =>
  backoff === "exponential" ? `${first}, doubling up to ${most}` : first;

const names = (taskIds: string[]): string | null =>
  taskIds.length > MAX_NAMED_UPSTREAM ? plural(taskIds.length, "task") : taskIds.join(", ") || null;

export function TaskOptions({ task }: { task: DagTask }): ReactNode {
  const { circuitBreaker: circuit, upstream } = task;
  const executes = task.kind === "task" || task.kind === "sensor";
  const changed = changedOptions(task).map(({ label, value }) => [
    label,
    typeof value === "boolean" ? (value ? "Yes" : "No") : value,
  ]);
  return (
    <Facts
      facts={{
        Kind: task.kind,
        After: names(upstream),
        "However they ended": names(task.settled),
        "Teardown of": task.teardownOf,
        "Trigger rule": upstream.length > 0 && !task.teardownOf && task.triggerRule,
        "Each item of": task.each,
        Condition: task.hasWhen && "Has a when",
        Retries: executes && task.retries,
        "Retry delay": task.retries > 0 && delay(task.retryDelay, task.backoff, task.maxRetryDelay),
        "Retry policy": task.hasRetryPolicy && "Yes",
        Timeout: executes && task.timeout,
        Wait: task.wait,
        "Poke interval": task.interval && delay(task.interval, task.intervalBackoff, task.maxInterval),
        "Longest wait": task.worstCaseWait,
        Circuit: circuit && (
          <Link to="/circuits" className="link">
            {plural(circuit.maxFailures, "failure")} {circuit.window ? `in ${circuit.window}` : "in a row"}
          </Link>
        ),
        "While open": circuit?.whenOpen,
        "Probe after": circuit?.resetDelay,
        ...Object.fromEntries(changed),
        Pool: task.pool && (
          <Link to="/pools" className="link">
            {task.pool}
            {task.hasPoolKey && ", by key"}
          </Link>
        ),
        Updates: task.updates.join(", ") || null,
        Callbacks: task.callbacks.join(", ") || null,
      }}
    />
  );
}
