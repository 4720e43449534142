import type { RunView } from "../../src/contract/views/run.ts";
import { startWorker } from "../../test/support/server.ts";
import { onLog } from "../support/server.ts";
import { poll } from "../support/timing.ts";
import type { StartPeer } from "./peer.ts";
import { http } from "./servers.ts";

const WAIT = "?wait=2m";

const succeeded = (run: RunView): number => (run.state === "success" ? (run.taskCounts.success ?? 0) : 0);

export const startBide: StartPeer = async (folder, cleanup) => {
  const worker = await startWorker({ main: "bench/workers/shapes-worker.ts", persist: folder, onLog });
  cleanup.push(worker.stop);
  const headers = { authorization: `Bearer ${worker.token}` };
  const api = <Result>(path: string, body?: unknown): Promise<Result> =>
    http(`${worker.url}/api/v1${path}`, body, headers);

  return {
    title: "Bide",
    trigger: (shape, runId) => api(`/dags/${shape}/runs`, { runId }),
    wait: async (shape, runId) => succeeded(await api(`/dags/${shape}/runs/${runId}${WAIT}`)),
    async triggerBatch(shape, ids, wait) {
      const runs = ids.map((runId) => ({ runId }));
      const { items } = await api<{ items: RunView[] }>(`/dags/${shape}/runs/batch${wait ? WAIT : ""}`, { runs });
      return items.map(succeeded);
    },
    async historyHas(ids) {
      const wanted = new Set(ids);
      // The list over all DAGs reads D1 as it is. A DAG's own list would make its object write first.
      await poll("history", 25, async () => {
        const { items } = await api<{ items: RunView[] }>(`/runs?limit=${ids.length}`);
        return items.filter((run) => wanted.has(run.runId) && succeeded(run) > 0).length === ids.length;
      });
    },
  };
};
