import type { RunView } from "../../src/contract/views/run.ts";
import { MAIN_WORKER, startWorker } from "../../test/support/server.ts";
import { onLog } from "../support/server.ts";
import { poll } from "../support/timing.ts";
import type { Endpoint, StartPeer } from "./peer.ts";
import { DIRECT_SOCKET, http } from "./servers.ts";

const WAIT = "?wait=2m";

const succeeded = (run: RunView): number => (run.state === "success" ? (run.taskCounts.success ?? 0) : 0);

export const startBide: StartPeer = async (folder, cleanup) => {
  const worker = await startWorker({
    main: "bench/workers/peers-worker.ts",
    persist: folder,
    onLog,
    miniflare: DIRECT_SOCKET,
  });
  cleanup.push(worker.stop);
  const direct = (await worker.miniflare.unsafeGetDirectURL(MAIN_WORKER)).origin;
  const headers = { authorization: `Bearer ${worker.token}` };
  const api = <Result>(path: string, body?: unknown, origin = direct): Promise<Result> =>
    http(`${origin}/api/v1${path}`, body, headers);
  const endpoint = (origin: string): Endpoint => ({
    trigger: (dagId, runId) => api(`/dags/${dagId}/runs`, { runId }, origin),
    wait: async (dagId, runId) => succeeded(await api(`/dags/${dagId}/runs/${runId}${WAIT}`, undefined, origin)),
  });

  return {
    title: "Bide",
    ...endpoint(direct),
    front: endpoint(worker.url),
    readTotal: (dagId, runId) =>
      dagId === "steps" || dagId === "mixed"
        ? api<{ output: number }>(`/dags/${dagId}/runs/${runId}/taskInstances/total`).then(({ output }) => output)
        : undefined,
    async triggerBatch(dagId, ids, wait) {
      const runs = ids.map((runId) => ({ runId }));
      const { items } = await api<{ items: RunView[] }>(`/dags/${dagId}/runs/batch${wait ? WAIT : ""}`, { runs });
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
