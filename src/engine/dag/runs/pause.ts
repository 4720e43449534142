// Pausing a DAG, by hand or after failed runs.
import type { Dag } from "../dag.ts";
import { raise } from "../delivery/alerts.ts";
import type { RunHeader } from "../model/header.ts";

export function pause(dag: Dag, actor: string, reason: string): void {
  dag.standing.pause(reason);
  dag.audit(actor, "dag.pause", reason);
}

/** A backfill or a trial by hand says little about the schedule's health. */
const counts = ({ spec }: Dag, { trigger, backfillId }: RunHeader): boolean =>
  !(spec?.timetable ?? spec?.assets) || ((trigger === "schedule" || trigger === "asset") && backfillId === undefined);

/** Each run counts once, however often it is cleared. */
export function countFailedRuns(dag: Dag, header: RunHeader): void {
  const { standing } = dag;
  const limit = dag.spec?.maxConsecutiveFailedRuns;
  if (limit === undefined || header.state === "cancelled") return;
  if (header.failureNumber !== undefined) {
    if (header.failureNumber > 0 && header.state !== "failed") standing.breakStreak(header.failureNumber);
    return;
  }
  if (!counts(dag, header)) return;
  if (header.state !== "failed") {
    header.failureNumber = 0;
    return standing.breakStreak();
  }
  const { number, inARow } = standing.countFailure();
  header.failureNumber = number;
  if (inARow < limit || standing.isPaused) return;
  const reason = `${inARow} runs failed in a row (maxConsecutiveFailedRuns=${limit})`;
  pause(dag, "bide", reason);
  raise(dag, "dag_paused", `DAG "${dag.id}" was paused: ${reason}.`);
}
