import { dollars, meterNames, scale, subtract, type Usage } from "../meter/usage.ts";
import { MANY_RUNS } from "../peers/driver.ts";
import { shapes, taskCount } from "../peers/shapes.ts";
import { registerFleet } from "../support/fleet.ts";
import { settled, usageOf } from "../support/metering.ts";
import { formatNumber, type Report } from "../support/report.ts";
import { withScratch } from "../support/scratch.ts";
import type { Section } from "../support/section.ts";
import { runMany, runToEnd, type Server, withServer } from "../support/server.ts";
import { inSequence } from "../support/timing.ts";

const TASKS_A_RUN = taskCount(shapes.many);
const MINUTE_MS = 60_000;
/** The minute trigger visits every DAG once in this time. */
const SWEEP_MINUTES = 10;
const SWEEPS_A_MONTH = (30 * 24 * 60) / SWEEP_MINUTES;

const titles: Record<keyof Usage, string> = {
  objectRowsWritten: "Rows written, objects",
  d1RowsWritten: "Rows written, D1",
  objectRowsRead: "Rows read, objects",
  d1RowsRead: "Rows read, D1",
  workerRequests: "Worker requests",
  objectRequests: "Object requests and alarms",
  queueOperations: "Queue operations",
  objectMs: "Object time, ms",
};

/** With a short retention, and until no alarm is left, so that pruning is counted too. */
function wholeLife(action: (server: Server) => Promise<unknown>, warmUp = action): Promise<Usage> {
  return withServer("width", { settings: { metered: true, retention: "4s" } }, async (server) => {
    await warmUp(server);
    return usageOf(server, () => action(server), 2 * MINUTE_MS);
  });
}

/** One whole sweep of the minute trigger, on a restarted server: an object that is not due has left memory. */
function sweepUsage(fleet: number): Promise<Usage> {
  return withScratch(async (persist) => {
    const options = { persist, settings: { metered: true, fleet } };
    await withServer("fleet", options, async (server) => {
      await registerFleet(server, fleet);
      await server.fireCron();
      await settled(server);
    });
    return withServer("fleet", options, (server) =>
      usageOf(server, () => inSequence(SWEEP_MINUTES, (minute) => server.fireCron(Date.now() - minute * MINUTE_MS))),
    );
  });
}

function reportStorage(report: Report, runs: number): Promise<void> {
  return withServer("width", { settings: { metered: true } }, async (server) => {
    await runMany(server, "many", 1);
    const before = await settled(server);
    await runMany(server, "many", runs);
    const after = await settled(server);
    report.figure("Stored for a five-task run, object", (after.objectBytes - before.objectBytes) / runs, "bytes");
    report.figure("Stored for a five-task run, D1", (after.d1Bytes - before.d1Bytes) / runs, "bytes");
  });
}

export const cost: Section = {
  name: "cost",
  about: "what Cloudflare would bill, counted and priced",
  cases: ["many", "lone", "idle", "map", "stored"],
  async run({ report, quick, cases }) {
    const columns = new Map<string, Usage>();
    const oneRun = (server: Server): Promise<unknown> => runToEnd(server, "many");

    if (cases.includes("many")) {
      const used = await wholeLife((server) => runMany(server, "many", MANY_RUNS));
      const aTask = scale(used, 1 / (MANY_RUNS * TASKS_A_RUN));
      columns.set("`many`, a task", aTask);
      report.figure("`many`, a million tasks", 1e6 * dollars(aTask), "$", { atMost: 4 });
    }
    if (cases.includes("lone")) {
      const used = await wholeLife(oneRun);
      columns.set("A lone five-task run", used);
      report.figure("A million lone five-task runs", 1e6 * dollars(used), "$");
    }
    if (cases.includes("idle")) {
      const more = quick ? 10 : 100;
      const alone = scale(await sweepUsage(1), SWEEPS_A_MONTH);
      const aDag = scale(subtract(scale(await sweepUsage(1 + more), SWEEPS_A_MONTH), alone), 1 / more);
      columns.set("A DAG that is not due, a month", aDag);
      report.figure("A DAG that is not due, a month", dollars(aDag), "$", { atMost: 0.01 });
      report.figure("A deployment with only that DAG, a month", dollars(alone), "$");
    }
    if (cases.includes("map")) {
      const items = quick ? 1_000 : 10_000;
      const mapOver = (count: number) => (server: Server) => runToEnd(server, "map", { items: count });
      const [small, large] = [await wholeLife(mapOver(items / 10)), await wholeLife(mapOver(items), mapOver(1))];
      report.figure(`A map over ${formatNumber(items)} items`, dollars(large), "$");
      report.figure("That, against a tenth of the items", dollars(large) / dollars(small), "×", { atMost: 12 });
    }
    if (cases.includes("stored")) await reportStorage(report, quick ? 100 : 1_000);

    if (columns.size === 0) return;
    report.table([
      ["Counted", ...columns.keys()],
      ...meterNames.map((meter) => [titles[meter], ...[...columns.values()].map((used) => formatNumber(used[meter]))]),
    ]);
  },
};
