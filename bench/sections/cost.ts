import { dollars } from "../../src/testing/usage/prices.ts";
import { meterNames, scale, subtract, type Usage } from "../meter/usage.ts";
import { MANY_RUNS } from "../peers/driver.ts";
import { shapes, taskCount } from "../peers/shapes.ts";
import { registerFleet } from "../support/fleet.ts";
import { settled, usageOf } from "../support/metering.ts";
import { formatNumber } from "../support/report.ts";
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

let turn: Promise<unknown> = Promise.resolve();

/** Most of this section is waiting for alarms, so its cases go side by side, and only their busy parts take turns. */
function inTurn<Result>(action: () => Promise<Result>): Promise<Result> {
  const result = turn.then(action);
  turn = result.catch(() => {});
  return result;
}

/**
 * Counts until the runs are pruned and no alarm is left. The retention outlasts every other timer of a finished run,
 * as the real one does.
 */
function wholeLife(action: (server: Server) => Promise<unknown>): Promise<Usage> {
  return withServer("width", { settings: { metered: true, retention: "35s" } }, async (server) => {
    await server.client.listRuns();
    return usageOf(server, () => inTurn(() => action(server)), 2 * MINUTE_MS);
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

/** A month of sweeps: for one DAG more, and for a deployment of one. */
async function idleUsage(more: number): Promise<{ aDag: Usage; alone: Usage }> {
  const alone = scale(await inTurn(() => sweepUsage(1)), SWEEPS_A_MONTH);
  const all = scale(await inTurn(() => sweepUsage(1 + more)), SWEEPS_A_MONTH);
  return { aDag: scale(subtract(all, alone), 1 / more), alone };
}

function storedBytes(runs: number): Promise<{ object: number; d1: number }> {
  return withServer("width", { settings: { metered: true } }, async (server) => {
    await runMany(server, "many", 1);
    const before = await settled(server);
    await inTurn(() => runMany(server, "many", runs));
    const after = await settled(server);
    return { object: (after.objectBytes - before.objectBytes) / runs, d1: (after.d1Bytes - before.d1Bytes) / runs };
  });
}

export const cost: Section = {
  name: "cost",
  about: "what Cloudflare would bill, counted and priced",
  cases: ["many", "lone", "idle", "map", "stored"],
  async run({ report, quick, cases }) {
    const items = quick ? 1_000 : 10_000;
    const mapOver = (count: number): Promise<Usage> => wholeLife((server) => runToEnd(server, "map", { items: count }));
    const [many, lone, idle, map, stored] = await Promise.all([
      cases.includes("many") && wholeLife((server) => runMany(server, "many", MANY_RUNS)),
      cases.includes("lone") && wholeLife((server) => runToEnd(server, "many")),
      cases.includes("idle") && idleUsage(quick ? 10 : 100),
      cases.includes("map") && Promise.all([mapOver(items / 10), mapOver(items)]),
      cases.includes("stored") && storedBytes(quick ? 100 : 1_000),
    ]);

    const columns = new Map<string, Usage>();
    if (many) {
      const aTask = scale(many, 1 / (MANY_RUNS * TASKS_A_RUN));
      columns.set("`many`, a task", aTask);
      report.figure("`many`, a million tasks", 1e6 * dollars(aTask), "$", { atMost: 4 });
    }
    if (lone) {
      columns.set("A lone five-task run", lone);
      report.figure("A million lone five-task runs", 1e6 * dollars(lone), "$");
    }
    if (idle) {
      columns.set("A DAG that is not due, a month", idle.aDag);
      report.figure("A DAG that is not due, a month", dollars(idle.aDag), "$", { atMost: 0.01 });
      report.figure("A deployment with only that DAG, a month", dollars(idle.alone), "$");
    }
    if (map) {
      report.figure(`A map over ${formatNumber(items)} items`, dollars(map[1]), "$");
      report.figure("That, against a tenth of the items", dollars(map[1]) / dollars(map[0]), "×", { atMost: 12 });
    }
    if (stored) {
      report.figure("Stored for a five-task run, in its object", stored.object, "bytes");
      report.figure("Stored for a five-task run, in D1", stored.d1, "bytes");
    }

    if (columns.size === 0) return;
    report.table([
      ["Counted", ...columns.keys()],
      ...meterNames.map((meter) => [titles[meter], ...[...columns.values()].map((used) => formatNumber(used[meter]))]),
    ]);
  },
};
