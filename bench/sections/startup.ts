import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { COMPATIBILITY_DATE } from "../../test/support/bindings.ts";
import { bundleWorker } from "../../test/support/server.ts";
import type { Section } from "../support/section.ts";
import { benchVars } from "../support/server.ts";
import { timed, warmMedian } from "../support/timing.ts";

const EMPTY_WORKER = "export default { fetch: () => new Response() };";

/** workerd listens once it has compiled the script and run its top level. */
async function timeLaunch(contents: string, fleet: number): Promise<number> {
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      host: "127.0.0.1",
      port: 0,
      cf: false,
      telemetry: { enabled: false },
      compatibilityDate: COMPATIBILITY_DATE,
      modules: [{ type: "ESModule", path: "worker.js", contents }],
      bindings: benchVars({ fleet }),
    }),
  );
  try {
    return await timed(() => miniflare.ready);
  } finally {
    await miniflare.dispose();
  }
}

export const startup: Section = {
  name: "startup",
  about: "the Worker's start-up, less that of an empty Worker",
  async run({ report, quick }) {
    const script = await bundleWorker("bench/workers/fleet-worker.ts");
    const startupMs = (fleet: number): Promise<number> =>
      warmMedian(quick ? 1 : 5, async () => (await timeLaunch(script, fleet)) - (await timeLaunch(EMPTY_WORKER, 0)));
    report.figure("With one DAG", await startupMs(1), "ms");
    report.figure("With 1,000 scheduled five-task DAGs", await startupMs(1_000), "ms", { atMost: 500 });
  },
};
