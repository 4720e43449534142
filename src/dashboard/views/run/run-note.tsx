import type { GraphTask, Run } from "bide/client";
import { type ReactNode, useContext } from "react";
import { isTaskFinished } from "../../../contract/states.ts";
import { DrawnTasksContext } from "../../data/run-progress.ts";
import { withLocalTimes } from "../../format/time.ts";
import { listOf, plural } from "../../format/words.ts";
import { Notice } from "../../ui/feedback.tsx";
import { Glyph } from "../../ui/state.tsx";

const MOST_NAMED = 5;

/** A stop gives a run its note at once, and leaves it running for as long as it has teardowns to run. */
export function RunNote({ run: { state, note }, tasks }: { run: Run; tasks: GraphTask[] }): ReactNode {
  const { states } = useContext(DrawnTasksContext)!;
  if (!note) return null;
  const left = tasks.filter(({ taskId }) => !isTaskFinished(states.get(taskId) ?? "pending"));
  if (state !== "running" || left.length === 0 || left.some(({ teardownOf }) => teardownOf === null))
    return <Notice>{withLocalTimes(note)}</Notice>;
  const names =
    left.length > MOST_NAMED ? plural(left.length, "teardown") : listOf(left.map(({ taskId }) => `"${taskId}"`));
  return (
    <Notice tone="wait" icon={<Glyph state="cancelled" />}>
      <p>
        <strong>Stopped, and still tearing down.</strong> The run ends after {names}.
      </p>
      <p className="muted">{withLocalTimes(note)}</p>
    </Notice>
  );
}
