// Maps in which each item could pay for all the others, at two sizes on workerd, and one very large run.
import assert from "node:assert/strict";
import { liveHeapMb } from "../support/heap.ts";
import { formatNumber, type Report } from "../support/report.ts";
import type { Section } from "../support/section.ts";
import { runToEnd, type Server, withServer } from "../support/server.ts";
import { inSequence, median, poll, range, timed } from "../support/timing.ts";

interface Workload {
  title: string;
  sizes: [small: number, large: number];
  /** Gives milliseconds. Default: those of a whole run. */
  time?(server: Server, items: number): Promise<number>;
  /** The most that the large size may take, in times the small one. Default 12. */
  atMost?: number;
  /** Runs without Bide, to compare with, and so has no target. */
  isBare?: boolean;
}

const workloads: Record<string, Workload> = {
  rows: {
    title: "A map over rows in params, under a schema",
    sizes: [1_000, 10_000],
    time(server, items) {
      const rows = range(items).map((id) => ({ id, name: `Customer number ${id}` }));
      return timed(() => runToEnd(server, "rows", { rows }));
    },
  },
  "two-maps": { title: "Two maps with `concurrency: 5`", sizes: [1_000, 10_000] },
  drained: { title: "A map under a rate limit of one in 5 ms", sizes: [400, 4_000] },
  straggler: {
    title: "One poke of a map's last sensor item",
    sizes: [100, 10_000],
    atMost: 1.5,
    async time(server, items) {
      const { runId } = await runToEnd(server, "straggler", { items });
      const { output } = await server.client.getTaskInstance("straggler", runId, "each", { mapIndex: items - 1 });
      return (output as { ms: number }).ms;
    },
  },
  keys: { title: "A new circuit key for each item", sizes: [200, 2_000] },
  outputs: { title: "Outputs of 100 KB", sizes: [1_000, 10_000] },
  "bare-rows": {
    title: "Rows of 100 KB in an object without Bide",
    sizes: [1_000, 10_000],
    isBare: true,
    time: (server, rows) => timed(async () => assert((await server.fetch(`/?rows=${rows}`)).ok)),
  },
};

function timesOf(dagId: string, workload: Workload, [small, large]: number[]): Promise<[number, number]> {
  return withServer(workload.isBare ? "bare" : "growth", {}, async (server) => {
    const time = (items = 0): Promise<number> =>
      workload.time?.(server, items) ?? timed(() => runToEnd(server, dagId, { items }));
    await time(small);
    return [median(await inSequence(3, () => time(small))), await time(large)];
  });
}

/** Reading the heap stops the isolate, so the sensor watches one run and the heap is read in another. */
function largeRun(report: Report, items: number): Promise<void> {
  return withServer("growth", { inspectorPort: 0 }, async (server) => {
    const { client } = server;
    const title = `A run of ${formatNumber(10 * items)} instances`;
    async function runUpToLastTask(runId: string, everyMs: number, meanwhile?: () => Promise<unknown>): Promise<void> {
      await client.trigger("large", { runId, params: { items } });
      const isThere = async (): Promise<boolean> => {
        await meanwhile?.();
        return (await client.getTaskInstance("large", runId, "last")).state === "running";
      };
      await poll("the last task", everyMs, isThere, 600_000);
    }
    await client.trigger("large", { runId: "watch", params: { items: 0 } });
    await runUpToLastTask("watched", 250);
    const { items: lines } = await client.listLogs("large", "watch", "watch", { limit: 1_000 });
    const lateMs = Math.max(...lines.map(({ message }) => Number(message)).filter(Number.isFinite));
    report.figure(`${title}: the latest poke of another run`, lateMs, "ms", { atMost: 1_000 });

    const heaps: number[] = [];
    const readHeap = async (): Promise<number> => heaps.push(await liveHeapMb(server));
    await runUpToLastTask("weighed", 2_000, readHeap);
    report.figure(`${title}: largest heap of the isolate`, Math.max(...heaps), "MB", { atMost: 64 });
    report.figure(`${title}: cancelling it`, await timed(() => client.cancelRun("large", "weighed")), "ms");
    report.figure(`${title}: clearing it`, await timed(() => client.clearRun("large", "weighed")), "ms");
    await readHeap();
    report.figure(`${title}: heap after that`, heaps.at(-1) ?? NaN, "MB", { atMost: 64 });
  });
}

export const growth: Section = {
  name: "growth",
  about: "demanding maps at two sizes, and a run of 100,000 instances",
  cases: [...Object.keys(workloads), "largest"],
  async run({ report, quick, cases }) {
    const rows = [["Case", "Items", "Small", "Large"]];
    for (const [dagId, workload] of Object.entries(workloads).filter(([name]) => cases.includes(name))) {
      const sizes = workload.sizes.map((size) => (quick ? size / 10 : size));
      const [small, large] = await timesOf(dagId, workload, sizes);
      rows.push([
        workload.title,
        sizes.map(formatNumber).join(" and "),
        ...[small, large].map((ms) => `${formatNumber(ms)} ms`),
      ]);
      const target = workload.isBare ? undefined : { atMost: workload.atMost ?? 12 };
      report.figure(`${workload.title}: large against small`, large / small, "×", target);
    }
    if (rows.length > 1) report.table(rows);
    if (cases.includes("largest")) await largeRun(report, quick ? 500 : 10_000);
  },
};
