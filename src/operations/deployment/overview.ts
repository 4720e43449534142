import type { Overview } from "../../contract/routes/system.ts";
import { lateRuns, runsFailedSince, type RunsOfDags, runsWaitingSince } from "../../history/queries/attention.ts";
import { dagStatuses } from "../../history/queries/dags.ts";
import { sampleOpenCircuits } from "../guards/circuit-list.ts";
import type { Service } from "../service.ts";

const LIST_LENGTH = 50;
const RECENT_MS = 24 * 3_600_000;
const LONG_WAIT_MS = 15 * 60_000;

const totalOf = ({ dags }: RunsOfDags): number => dags.reduce((total, { runs }) => total + runs, 0);

export async function overview(service: Service): Promise<Overview> {
  const { history } = service;
  const nowMs = service.now();
  const [open, failed, late, waiting, statuses] = await Promise.all([
    sampleOpenCircuits(service, LIST_LENGTH),
    history(runsFailedSince, nowMs - RECENT_MS, LIST_LENGTH),
    history(lateRuns, LIST_LENGTH),
    history(runsWaitingSince, nowMs - LONG_WAIT_MS, LIST_LENGTH),
    history(dagStatuses),
  ]);
  const paused = [...statuses].filter(([dagId, status]) => status.paused && service.definitions.dags.has(dagId));
  return {
    openCircuits: open.circuits,
    failedRuns: failed.runs,
    failedDags: failed.dags,
    lateRuns: late.runs,
    lateDags: late.dags,
    longWaits: waiting.runs.flatMap(({ dagId, runId, longestWait }) =>
      longestWait ? { dagId, runId, ...longestWait } : [],
    ),
    waitingDags: waiting.dags,
    pausedDags: paused.map(([dagId, status]) => ({ dagId, reason: status.pausedReason })),
    totals: {
      openCircuits: open.total,
      failedRuns: totalOf(failed),
      lateRuns: totalOf(late),
      longWaits: totalOf(waiting),
    },
  };
}
