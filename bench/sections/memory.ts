import { limits } from "../../src/contract/limits.ts";
import { liveHeapMb } from "../support/heap.ts";
import { settled } from "../support/metering.ts";
import { formatNumber } from "../support/report.ts";
import { withScratch } from "../support/scratch.ts";
import type { Section } from "../support/section.ts";
import { type Server, startRuns, withServer } from "../support/server.ts";
import { poll } from "../support/timing.ts";

interface Load {
  title: string;
  /** Leaves the DAG at its largest. */
  fill(server: Server): Promise<unknown>;
}

const RUN_ID = "largest";

async function runUpToLastTask({ client }: Server, dagId: string, params?: unknown): Promise<void> {
  await client.trigger(dagId, { runId: RUN_ID, params });
  await poll(
    "the last task",
    250,
    async () => (await client.getTaskInstance(dagId, RUN_ID, "last")).state === "running",
  );
}

function loadsOf(quick: boolean): Record<string, Load> {
  const [runs, items] = quick ? [2_000, 500] : [100_000, limits.mappedItems];
  return {
    queued: { title: `${formatNumber(runs)} queued runs`, fill: (server) => startRuns(server, "queued", runs) },
    tasks: {
      title: `A run of ${formatNumber(limits.tasksPerDag)} tasks`,
      fill: (server) => runUpToLastTask(server, "tasks"),
    },
    items: {
      title: `A map over ${formatNumber(items)} items`,
      fill: (server) => runUpToLastTask(server, "items", { items }),
    },
  };
}

export const memory: Section = {
  name: "memory",
  about: "the heap at the limits, and the rows that an object reads to wake",
  cases: Object.keys(loadsOf(false)),
  async run({ report, quick, cases }) {
    for (const [dagId, load] of Object.entries(loadsOf(quick)).filter(([name]) => cases.includes(name))) {
      await withScratch(async (persist) => {
        const options = { persist, inspectorPort: 0, settings: { metered: true } };
        await withServer("memory", options, async (server) => {
          await server.client.getDag(dagId);
          const beforeMb = await liveHeapMb(server);
          await load.fill(server);
          const heapMb = await liveHeapMb(server);
          report.figure(`${load.title}: heap of the isolate`, heapMb, "MB", { atMost: 64 });
          report.figure(`${load.title}: more than when idle`, heapMb - beforeMb, "MB");
          if (dagId !== "queued") await server.client.cancelRun(dagId, RUN_ID);
          await settled(server);
        });
        await withServer("memory", options, async (server) => {
          await server.client.getDag(dagId);
          const { objectRowsRead } = (await settled(server)).usage;
          report.figure(`${load.title}: rows read to wake`, objectRowsRead, "", { atMost: 100 });
        });
      });
    }
  },
};
