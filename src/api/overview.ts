import { dagStatuses } from "../history/queries/dags.ts";
import { listRuns } from "../history/queries/runs.ts";
import { pageOfCircuits } from "./circuit-list.ts";
import type { Scope } from "./route.ts";
import type { Overview } from "./schemas/system.ts";

const limit = 50;
const RECENT_MS = 24 * 3_600_000;
const LONG_WAIT_MS = 15 * 60_000;

export async function readOverview(scope: Scope): Promise<Overview> {
  const { service, history } = scope;
  const nowMs = service.now();
  const [circuits, failed, late, waiting, statuses] = await Promise.all([
    pageOfCircuits(scope, undefined, { state: ["open", "half_open"], limit }),
    history(listRuns, { states: ["failed", "degraded"], limit }),
    history(listRuns, { states: ["queued", "running"], late: true, limit }),
    history(listRuns, { waitingSinceMs: nowMs - LONG_WAIT_MS, limit }),
    history(dagStatuses),
  ]);
  const paused = [...statuses].filter(([dagId, status]) => status.paused && service.definitions.dags.has(dagId));
  return {
    openCircuits: circuits.items,
    failedRuns: failed.items.filter((run) => run.endedAt && Date.parse(run.endedAt) >= nowMs - RECENT_MS),
    lateRuns: late.items,
    longWaits: waiting.items.flatMap(({ dagId, runId, longestWait }) =>
      longestWait ? { dagId, runId, ...longestWait } : [],
    ),
    pausedDags: paused.slice(0, limit).map(([dagId, status]) => ({ dagId, reason: status.pausedReason })),
  };
}
