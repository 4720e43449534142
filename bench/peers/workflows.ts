import { resolve } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { COMPATIBILITY_DATE } from "../../test/support/bindings.ts";
import { bundleWorker } from "../../test/support/server.ts";
import type { StartPeer } from "./peer.ts";
import { DIRECT_SOCKET, handlerAt, versionOf } from "./servers.ts";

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
      // The mixed load logs, and throws on purpose. A run that fails says why in its answer.
      handleStructuredLogs: () => {},
      ...DIRECT_SOCKET,
    }),
  );
  cleanup.push(() => miniflare.dispose());
  const { origin } = await miniflare.ready;
  const version = versionOf(resolve(import.meta.dirname, "../../node_modules/miniflare"));
  return {
    title: `Cloudflare Workflows (Miniflare ${version})`,
    ...handlerAt((await miniflare.unsafeGetDirectURL("bench")).origin),
    front: handlerAt(origin),
  };
};
