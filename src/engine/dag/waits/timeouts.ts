// How an instance ends when its time is up. Neither ending is retried.
import type { TaskShape, TaskSpec } from "../../../contract/spec.ts";
import type { EndState } from "../../../contract/states.ts";
import type { ErrorView } from "../../../contract/views/common.ts";
import { formatDuration } from "../../kernel/time/duration.ts";
import type { Tries } from "../model/tries.ts";

/** What a wait may know of its instance. */
export interface WaitingTask {
  shape: TaskShape;
  spec: TaskSpec | undefined;
  tries: Tries;
  isBackfill: boolean;
  timeoutAt: number;
}

export interface Ending {
  state: EndState;
  error?: ErrorView;
  note?: string;
  outage?: true;
}

const lastError = ({ tries: { error } }: WaitingTask): string =>
  error ? ` The last error was ${error.name}: ${error.message}` : "";

/** For a sensor or an event. */
export function timedOut(task: WaitingTask): Ending {
  const what = task.shape.kind === "event" ? "No event came" : "The sensor was not satisfied";
  const message = `${what} within its timeout of ${formatDuration(task.spec?.waitMs ?? 0)}.`;
  if (task.spec?.softFail) return { state: "skipped", note: message };
  return { state: "failed", error: { name: "TimeoutError", message: message + lastError(task) } };
}

export function pastDeadline(task: WaitingTask): ErrorView {
  const deadline = formatDuration(task.spec?.deadlineMs ?? 0);
  return { name: "DeadlineError", message: `The task's deadline of ${deadline} passed.${lastError(task)}` };
}
