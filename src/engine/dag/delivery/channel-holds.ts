// A channel that answers with Retry-After gets none of this DAG's alerts until then, not only the one that it refused.
import type { Job } from "../../../contract/protocol.ts";
import type { Dag } from "../dag.ts";

/** A wrong header must not silence alerts for days. */
const LONGEST_HOLD_MS = 3_600_000;

const holdId = ({ channel, mark }: Extract<Job, { type: "alert" }>): string => `hold/${channel}/${mark}`;

export const heldUntil = ({ retention }: Dag, job: Job): number =>
  job.type === "alert" ? Number(retention.recall(holdId(job)) ?? 0) : 0;

export function holdChannel(dag: Dag, job: Job, waitMs: number): void {
  const until = dag.now + Math.ceil(Math.min(waitMs, LONGEST_HOLD_MS));
  if (job.type === "alert" && until > Math.max(dag.now, heldUntil(dag, job))) {
    dag.retention.remember(holdId(job), String(until));
  }
}
