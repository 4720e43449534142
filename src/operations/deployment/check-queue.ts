import { formatDuration } from "../../engine/kernel/time/duration.ts";
import { readMark } from "../../history/marks.ts";
import type { Scope } from "../service.ts";
import { CONSUMER_MEND, OWN_QUEUE } from "./bindings.ts";
import { failed, type Finding, ok, warning } from "./finding.ts";
import { PING_WAIT_MS, pingQueue } from "./ping-queue.ts";

const RECENT_MS = 3_600_000;

export async function checkQueue(scope: Scope): Promise<Finding> {
  const [{ tookMs, busyWith }, foreignAt] = await Promise.all([
    pingQueue(scope),
    // The queue can be judged without D1.
    scope.history(readMark, "foreign_message").catch(() => undefined),
  ]);
  if (tookMs === null && busyWith.length === 0) {
    return failed(
      `A message did not come back from the queue within ${formatDuration(PING_WAIT_MS)}.`,
      `${CONSUMER_MEND} If that is done, another deployment may be its consumer. ${OWN_QUEUE}`,
    );
  }
  const foreignAgeMs = Math.max(0, scope.now() - Number(foreignAt ?? 0));
  if (foreignAgeMs < RECENT_MS) {
    return warning(
      `Another deployment sent to this queue ${formatDuration(foreignAgeMs)} ago, and was ignored.`,
      OWN_QUEUE,
    );
  }
  if (tookMs === null) {
    return ok(
      `The queue has a consumer, but a message is still waiting while it is busy with slow tasks of: ${busyWith.join(", ")}.`,
    );
  }
  return ok(`A message went through the queue in ${formatDuration(tookMs)}.`);
}
