import { setTimeout as sleep } from "node:timers/promises";
import type { RunView } from "../../src/contract/views/run.ts";
import { shapes, taskCount } from "../peers/shapes.ts";
import { liveHeapMb } from "../support/heap.ts";
import { atRate } from "../support/load.ts";
import { formatNumber } from "../support/report.ts";
import type { Section } from "../support/section.ts";
import { runMany, runToEnd, type Server, withServer } from "../support/server.ts";
import { inSequence, median, percentile, poll, range, timed } from "../support/timing.ts";

const TASKS_A_SECOND = 1_000;
const STAGES = 5;
const LAG_SAMPLES = 5;

/** The list over all DAGs reads D1 as it is. */
const historyLagMs = ({ client }: Server, { runId, logicalDate }: RunView): Promise<number> =>
  timed(() =>
    poll("history", 50, async () => {
      const { items } = await client.listRuns({ from: logicalDate, to: logicalDate });
      return items.some((run) => run.runId === runId && run.state === "success");
    }),
  );

async function holdLoad(server: Server, seconds: number) {
  const runsASecond = TASKS_A_SECOND / taskCount(shapes.many);
  const begin = performance.now();
  const [latenciesMs, lagsMs] = await Promise.all([
    atRate(runsASecond, range(runsASecond * seconds), () => runToEnd(server, "many")).then((ms) => ({
      ms,
      tasksASecond: (1000 * TASKS_A_SECOND * seconds) / (performance.now() - begin),
    })),
    inSequence(LAG_SAMPLES, async (sample) => {
      await sleep(Math.max(0, begin + (1000 * seconds * (sample + 0.5)) / LAG_SAMPLES - performance.now()));
      return historyLagMs(server, await runToEnd(server, "many"));
    }),
  ]);
  return {
    tasksASecond: latenciesMs.tasksASecond,
    medianMs: median(latenciesMs.ms),
    p99Ms: percentile(latenciesMs.ms, 0.99),
    lagMs: Math.max(...lagsMs),
    // Reading it stops the isolate for a moment, so it is read between stages, before the object has gone idle.
    heapMb: await liveHeapMb(server),
  };
}

export const soak: Section = {
  name: "soak",
  about: "1,000 tasks a second to one DAG for five minutes",
  long: true,
  async run({ report, quick }) {
    const seconds = quick ? 3 : 60;
    const stages = await withServer("shapes", { inspectorPort: 0 }, async (server) => {
      await runMany(server, "many", 200);
      return inSequence(STAGES, () => holdLoad(server, seconds));
    });
    report.table([
      ["Until, s", "Tasks/s", "A run, median ms", "A run, p99 ms", "History lag at worst, ms", "Heap, MB"],
      ...stages.map(({ tasksASecond, medianMs, p99Ms, lagMs, heapMb }, stage) =>
        [(stage + 1) * seconds, tasksASecond, medianMs, p99Ms, lagMs, heapMb].map(formatNumber),
      ),
    ]);
    const growth = (figure: "heapMb" | "lagMs"): number =>
      (stages.at(-1)?.[figure] ?? NaN) / (stages[0]?.[figure] ?? NaN);
    const slowest = Math.min(...stages.map(({ tasksASecond }) => tasksASecond));
    // A stage's time includes the wait for its last run.
    report.figure("The slowest stage", slowest, "tasks/s", { atLeast: 0.99 * TASKS_A_SECOND });
    report.figure("Heap, the last stage against the first", growth("heapMb"), "×", { atMost: 1.2 });
    report.figure("History lag, the last stage against the first", growth("lagMs"), "×", { atMost: 1.5 });
    report.figure("History lag, at worst", Math.max(...stages.map(({ lagMs }) => lagMs)), "ms", { atMost: 2_000 });
  },
};
