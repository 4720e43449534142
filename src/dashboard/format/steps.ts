import type { Step, TaskInstance, TaskState } from "bide/client";
import { isTaskFinished } from "../../contract/states.ts";

export const stepKinds: Record<Step["kind"], string> = {
  step: "Step",
  sleep: "Sleep",
  poll: "Poll",
  event: "Event",
  call: "Call",
  run: "Wait for a run",
};

/** A task that has ended keeps its open waits for a clear to resume, but nothing waits meanwhile. */
export function shownStep(step: Step, task: TaskInstance | undefined): Omit<Step, "state"> & { state: TaskState } {
  const isLeft = step.state === "waiting" && task && isTaskFinished(task.state);
  return isLeft ? { ...step, state: "cancelled", endedAt: task.endedAt, until: null, givesUpAt: null } : step;
}
