// Cloudflare adds consumers only when a batch ends, so a sound queue can hold a ping for as long as one slow task takes.
import { SYSTEM_DAG } from "../../engine/kernel/names.ts";
import { countUnfinishedRuns } from "../../history/queries/runs.ts";
import { type Service, waitAtMost } from "../service.ts";
import { dagsToAsk } from "./sample.ts";

export const PING_WAIT_MS = 10_000;
/** A ping that is not back by then is given up if slow tasks explain it. */
const PATIENCE_MS = 3_000;
const HISTORY_LIMIT_MS = 1_000;
const MOST_DAGS_ASKED = 30;

/** With no `tookMs`, `busyWith` has the DAGs whose slow tasks hold a consumer. If it is empty, nothing explains the silence. */
export interface QueuePing {
  tookMs: number | null;
  busyWith: string[];
}

async function dagsHoldingQueue(service: Service): Promise<string[]> {
  const unfinished = service.history(countUnfinishedRuns).catch(() => []);
  const busy = (await waitAtMost(service, HISTORY_LIMIT_MS, unfinished, () => [])).map((row) => row.dagId);
  const asked = dagsToAsk([...service.definitions.dags.keys()], busy, MOST_DAGS_ASKED);
  const statuses = await Promise.all(asked.map((dagId) => service.callDag(dagId, "getStatus", null)));
  return asked.filter((_, at) => statuses[at]?.onQueue);
}

export async function pingQueue(service: Service): Promise<QueuePing> {
  const ping = service.callDag(SYSTEM_DAG, "ping", { waitMs: PING_WAIT_MS, by: "queue" });
  let tookMs = await waitAtMost(service, PATIENCE_MS, ping, () => null);
  if (tookMs === null) {
    const busyWith = await dagsHoldingQueue(service);
    if (busyWith.length > 0) return { tookMs, busyWith };
    tookMs = await ping;
  }
  // A task may have begun since, or only now count as slow.
  return { tookMs, busyWith: tookMs === null ? await dagsHoldingQueue(service) : [] };
}
