import { resolve } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { COMPATIBILITY_DATE } from "../../test/support/bindings.ts";
import { bundleWorker } from "../../test/support/server.ts";
import type { StartPeer } from "./peer.ts";
import { polledPeer, versionOf } from "./servers.ts";

// Miniflare directly: `wrangler dev` would add its proxy, inspector and tracing to every request.
export const startWorkflows: StartPeer = async (folder, cleanup) => {
  const contents = await bundleWorker("bench/workers/workflows-worker.ts");
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      name: "bench",
      host: "127.0.0.1",
      port: 0,
      cf: false,
      telemetry: { enabled: false },
      logRequests: false,
      resourcePersistencePath: folder,
      compatibilityDate: COMPATIBILITY_DATE,
      modules: [{ type: "ESModule", path: "worker.js", contents }],
      workflows: { DAG: { name: "dag", className: "Dag" } },
    }),
  );
  cleanup.push(() => miniflare.dispose());
  const { origin } = await miniflare.ready;
  const version = versionOf(resolve(import.meta.dirname, "../../node_modules/miniflare"));
  return polledPeer(`Cloudflare Workflows (Miniflare ${version})`, origin, { done: "complete", failed: "errored" });
};
