// Each workload at one size and at ten times that, on a server of its own.
import assert from "node:assert/strict";
import { taskCount } from "../peers/shapes.ts";
import { deliver, signDeliveries } from "../support/deliver.ts";
import { formatNumber } from "../support/report.ts";
import type { Section } from "../support/section.ts";
import { assertSuccess, runMany, runToEnd, type Server, WAIT, waitForRuns, withServer } from "../support/server.ts";
import { inFlight, inSequence, median, poll, range, timed } from "../support/timing.ts";
import { WIDTH_DAGS, WIDTH_LEVELS } from "../workers/settings.ts";

interface Workload {
  /** The larger size, and what it counts. */
  size: number;
  of: string;
  tasksEach?: number;
  /** Gives the milliseconds taken. */
  time(server: Server, size: number): Promise<number>;
}

const HOUR_MS = 3_600_000;
const tasksEach = taskCount(WIDTH_LEVELS);

const runsOf = (dagId: string, of: string, size = 300): Workload => ({
  size,
  of,
  tasksEach,
  time: (server, runs) => timed(() => runMany(server, dagId, runs)),
});

/** Each backfill and each bulk clear gets hours of its own. */
let nextHourMs = Date.UTC(2020, 0, 1);

function takeHours(hours: number): { from: string; to: string } {
  const from = new Date(nextHourMs).toISOString();
  nextHourMs += hours * HOUR_MS;
  return { from, to: new Date(nextHourMs - HOUR_MS).toISOString() };
}

async function runBackfill({ client }: Server, hours: { from: string; to: string }): Promise<void> {
  const { backfillId, total } = await client.startBackfill("backfill", hours);
  const { succeeded } = await poll("the backfill", 10, async () => {
    const backfill = await client.getBackfill("backfill", backfillId ?? "");
    return backfill.state === "finished" && backfill;
  });
  assert.equal(succeeded, total);
}

const workloads: Record<string, Workload> = {
  plain: runsOf("plain", "runs of plain tasks"),
  circuit: runsOf("circuit", "runs, each task with a closed circuit"),
  reschedule: runsOf("reschedule", "runs, each task rescheduled once for 10 ms"),
  pool: runsOf("pool", "runs, each task in one pool of 50"),
  outputs: runsOf("outputs", "runs, each task with a 100 KB output", 100),
  logs: runsOf("logs", "runs, each task with ten log lines"),
  wait: runsOf("wait", "runs, each task with a 50 ms wait"),
  tasks: {
    size: 5_000,
    of: "tasks in one DAG",
    time: (server, tasks) => timed(() => runToEnd(server, `tasks-${tasks}`)),
  },
  items: {
    size: 10_000,
    of: "mapped items",
    time: (server, items) => timed(() => runToEnd(server, "map", { items })),
  },
  dags: {
    size: WIDTH_DAGS,
    of: "DAGs at once, a run each",
    tasksEach,
    time: (server, dags) => timed(() => Promise.all(range(dags).map((index) => runToEnd(server, `dag-${index}`)))),
  },
  hooks: {
    size: 1_300,
    of: "signed webhooks, a one-task run each",
    async time(server, count) {
      const deliveries = await signDeliveries(count);
      return timed(async () => {
        const runIds: string[] = [];
        await inFlight(deliveries, async (delivery) => runIds.push(await deliver(server, delivery)));
        await waitForRuns(server, "hook", runIds);
      });
    },
  },
  backfill: {
    size: 700,
    of: "backfilled runs",
    tasksEach,
    time: (server, ticks) => timed(() => runBackfill(server, takeHours(ticks))),
  },
  clear: {
    size: 5_000,
    of: "tasks of one run, cleared and run again",
    async time(server, tasks) {
      const { dagId, runId } = await runToEnd(server, `tasks-${tasks}`);
      return timed(async () => {
        assert.equal((await server.client.clearRun(dagId, runId, {})).changed.length, tasks);
        assertSuccess(await server.client.getRun(dagId, runId, WAIT));
      });
    },
  },
  "bulk-clear": {
    size: 400,
    of: "runs, cleared in bulk and run again",
    tasksEach,
    async time(server, runs) {
      const hours = takeHours(runs);
      await runBackfill(server, hours);
      return timed(async () => {
        const { items } = await server.client.clearRuns("backfill", hours);
        assert.equal(items.filter(({ changed }) => changed === tasksEach).length, runs);
        await waitForRuns(
          server,
          "backfill",
          items.map(({ runId }) => runId),
        );
      });
    },
  },
};

/** The two sizes take turns, so that a machine which drifts slows both. The first turn is discarded. */
async function timeBoth(workload: Workload, size: number, samples: number): Promise<[small: number, large: number]> {
  const turns = await withServer("width", {}, (server) =>
    inSequence(1 + samples, async () => ({
      large: await workload.time(server, size),
      small: await workload.time(server, size / 10),
    })),
  );
  const kept = turns.slice(1);
  return [median(kept.map(({ small }) => small)), median(kept.map(({ large }) => large))];
}

export const width: Section = {
  name: "width",
  about: "the features beside the four workloads, each at two sizes",
  cases: Object.keys(workloads),
  async run({ report, quick, cases }) {
    const rows = [["Case", "Work", "Time, ms", "For a tenth, ms", "Tasks/s"]];
    const largeMs = new Map<string, number>();
    for (const [name, workload] of Object.entries(workloads).filter(([each]) => cases.includes(each))) {
      const size = quick ? workload.size / 10 : workload.size;
      const [small, large] = await timeBoth(workload, size, quick ? 1 : 3);
      largeMs.set(name, large);
      const perSecond = (1000 * size * (workload.tasksEach ?? 1)) / large;
      rows.push([name, `${formatNumber(size)} ${workload.of}`, ...[large, small, perSecond].map(formatNumber)]);
      report.figure(`${name}: time for ten times the work`, large / small, "×", { atMost: 12 });
      if (name === "items") report.figure(`A map over ${formatNumber(size)} items`, large / 1000, "s", { atMost: 10 });
    }
    const [plain, circuit] = [largeMs.get("plain"), largeMs.get("circuit")];
    if (plain && circuit) {
      report.figure("Throughput with a closed circuit, against none", plain / circuit, "×", { atLeast: 0.5 });
    }
    report.table(rows);
  },
};
