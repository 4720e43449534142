// The API's lists and the dashboard's views, over a long history.
import assert from "node:assert/strict";
import { timeDashboard } from "../dashboard.ts";
import { subtract } from "../meter/usage.ts";
import { taskCount } from "../peers/shapes.ts";
import { build } from "../support/build.ts";
import { registerFleet } from "../support/fleet.ts";
import { readMeter, settled } from "../support/metering.ts";
import { formatNumber, type Report } from "../support/report.ts";
import { withScratch } from "../support/scratch.ts";
import type { Section } from "../support/section.ts";
import { assertSuccess, runMany, type Server, WAIT, withServer } from "../support/server.ts";
import { inSequence, timed, warmMedian } from "../support/timing.ts";
import type { SeedCrowd, SeedRound } from "../workers/seed-history.ts";
import { FLEET_LEVELS, fleetDagId } from "../workers/settings.ts";

interface Sizes {
  fleet: number;
  runsEach: number;
  graphRuns: number;
  items: number;
  /** Further runs, in two DAGs, to find one among. */
  crowd: number;
}

const HOUR_MS = 3_600_000;
const PAGE = 100;
const CROWD_BATCH = 2_000;
const runId = "latest";

async function post(server: Server, path: string, body: SeedRound | SeedCrowd): Promise<void> {
  const response = await server.fetch(path, { method: "POST", body: JSON.stringify(body) });
  assert.ok(response.ok, await response.text());
}

async function seed(server: Server, { fleet, runsEach, graphRuns, items }: Sizes): Promise<void> {
  const { client } = server;
  await registerFleet(server, fleet + 1);
  const firstMs = (Math.floor(Date.now() / HOUR_MS) - runsEach) * HOUR_MS;
  await inSequence(runsEach, (index) =>
    post(server, "/bench/seed", { dags: fleet, runSeq: index + 1, atMs: firstMs + index * HOUR_MS }),
  );
  await runMany(server, "graph", graphRuns);
  assertSuccess(await client.trigger("graph", { runId }, WAIT));
  assertSuccess(await client.trigger("map", { runId, params: { items } }, WAIT));
  assert.equal((await client.trigger("troubled", { runId }, WAIT)).state, "failed");
  await client.trigger("wide", { runId });
  await client.startBackfill("troubled", { from: "2020-01-01", to: "2020-12-31" });
  await Promise.all(["graph", "map", "troubled"].map((dagId) => client.listRuns({ dagId, limit: 1 })));
}

function listPaths({ runsEach }: Sizes): Record<string, string> {
  const dag = `/dags/${fleetDagId(7)}`;
  const call = `/dags/troubled/runs/${runId}/taskInstances/call`;
  const halfway = new Date(Date.now() - (runsEach / 2) * HOUR_MS).toISOString();
  return {
    DAGs: "/dags?",
    "DAGs, searched": "/dags?search=fleet-00&",
    Runs: "/runs?",
    "Runs, halfway back": `/runs?to=${halfway}&`,
    "Runs that failed": "/runs?state=failed,degraded&",
    "Runs that succeeded": "/runs?state=success&",
    "A DAG's runs": `${dag}/runs?`,
    "A DAG's failed runs": `${dag}/runs?state=failed&`,
    "Grid of 500 tasks": "/dags/graph/grid?",
    "Task instances of 500": `/dags/graph/runs/${runId}/taskInstances?`,
    "Items of a map": `/dags/map/runs/${runId}/taskInstances?taskId=each&`,
    Tries: `${call}/tries?`,
    Reschedules: `${call}/reschedules?`,
    Logs: `${call}/logs?`,
    Ticks: `${dag}/ticks?`,
    "Skipped ticks": `${dag}/skippedTicks?`,
    Backfills: "/dags/troubled/backfills?",
    Circuits: "/circuitBreakers?",
    "A circuit's history": "/dags/troubled/tasks/call/circuitBreaker/history?",
    Pools: "/pools?",
    Audit: "/audit?",
  };
}

const NO_MATCH = "nothing";

function findPaths(): Record<string, string> {
  const filters = {
    "A label that few have": "label=tenant:tenant-42",
    "A label that half have": "label=tenant:acme",
    "A label that none has": `label=tenant:${NO_MATCH}`,
    "Two labels": "label=tenant:acme&label=region:eu",
    "A label, failed": "label=tenant:acme&state=failed",
    "A key that half have": "key=acme",
    "The start of an id": "search=BEE",
    "The start of half the keys": "search=ac",
    "The start of the newer half's ids": "search=webhook",
    "The start of the older half's ids": "search=import",
    "A start that none has": `search=${NO_MATCH}`,
  };
  return Object.fromEntries(
    Object.entries(filters).flatMap(([name, filter]) => [
      [name, `/runs?${filter}&`],
      [`${name}, in one DAG`, `/runs?dagId=${fleetDagId(0)}&${filter}&`],
    ]),
  );
}

async function readPage(server: Server, path: string): Promise<number> {
  const response = await server.fetch(`/api/v1${path}limit=${PAGE}`);
  const text = await response.text();
  assert.ok(response.ok, `${path}: ${text}`);
  const { length } = (JSON.parse(text) as { items: unknown[] }).items;
  assert.equal(length === 0, path.includes(NO_MATCH), `${path} lists ${length}.`);
  return length;
}

interface Measured {
  name: string;
  ms: number;
  rows: number;
}

const worstBy = (lists: Measured[], figure: "ms" | "rows"): Measured =>
  lists.reduce((worst, list) => (list[figure] > worst[figure] ? list : worst));

async function tabulate(
  report: Report,
  persist: string,
  sizes: Sizes,
  samples: number,
  paths: Record<string, string>,
): Promise<Measured[]> {
  const lists = Object.entries(paths).map(([name, path]) => ({ name, path, ms: 0, entries: 0, rows: 0 }));
  await withServer("history", { persist, settings: { fleet: sizes.fleet } }, async (server) => {
    for (const list of lists) list.ms = await warmMedian(samples, () => timed(() => readPage(server, list.path)));
  });
  await withServer("history", { persist, settings: { fleet: sizes.fleet, metered: true } }, async (server) => {
    await server.client.me();
    await settled(server);
    for (const list of lists) {
      await readPage(server, list.path);
      const before = await readMeter(server);
      list.entries = await readPage(server, list.path);
      const used = subtract((await readMeter(server)).usage, before.usage);
      list.rows = used.d1RowsRead + used.objectRowsRead;
    }
  });
  report.table([
    [`List, a page of up to ${PAGE}`, "Entries", "Time, ms", "Rows read"],
    ...lists.map(({ name, entries, ms, rows }) => [name, ...[entries, ms, rows].map(formatNumber)]),
  ]);
  return lists;
}

async function measureLists(report: Report, persist: string, sizes: Sizes, samples: number): Promise<void> {
  const lists = await tabulate(report, persist, sizes, samples, listPaths(sizes));
  const slowest = worstBy(lists, "ms");
  report.figure(`The slowest list (${slowest.name})`, slowest.ms, "ms", { atMost: 50 });
  // An entry of the list of DAGs holds its ten latest runs.
  const most = worstBy(lists, "rows");
  report.figure(`Most rows read for each place on a page (${most.name})`, most.rows / PAGE, "", { atMost: 40 });
}

async function measureFinding(report: Report, persist: string, sizes: Sizes, samples: number): Promise<void> {
  await withServer("history", { persist, settings: { fleet: sizes.fleet } }, async (server) => {
    const crowd = { count: CROWD_BATCH, total: sizes.crowd, lastMs: Date.now() };
    await inSequence(sizes.crowd / CROWD_BATCH, (index) =>
      post(server, "/bench/crowd", { ...crowd, first: index * CROWD_BATCH }),
    );
    const db = await server.miniflare.getD1Database("BIDE_DB");
    const runs = await db.prepare("select count(*) as n from runs").first("n");
    report.figure("Runs in D1", Number(runs), "", { atLeast: sizes.crowd });
  });
  const slowest = worstBy(await tabulate(report, persist, sizes, samples, findPaths()), "ms");
  report.figure(`The slowest search (${slowest.name})`, slowest.ms, "ms", { atMost: 50 });
}

function measureDashboard(report: Report, persist: string, { fleet }: Sizes, samples: number): Promise<void> {
  build();
  return withServer("history", { persist, assets: "dist/dashboard", settings: { fleet } }, async ({ url, token }) => {
    const runs = { graph: { dagId: "graph", runId, taskId: "last" }, map: { dagId: "map", runId, taskId: "each" } };
    const wide = { dagId: "wide", runId, taskId: "t2500" };
    for (const { view, medianMs, bytesPerSecond } of await timeDashboard({ url, token, wide, ...runs }, samples)) {
      report.figure(`Dashboard: ${view}`, medianMs, "ms", { atMost: 1_000 });
      report.figure(`Dashboard: ${view}, left open`, bytesPerSecond / 1000, "KB/s", { atMost: 50 });
    }
  });
}

export const history: Section = {
  name: "history",
  about:
    "the API's lists and the dashboard, with 1,000 DAGs and a million task instances, and finding a run among a million",
  cases: ["lists", "dashboard", "find"],
  async run({ report, quick, cases }) {
    const sizes: Sizes = quick
      ? { fleet: 50, runsEach: 40, graphRuns: 2, items: 500, crowd: 20_000 }
      : { fleet: 1_000, runsEach: 200, graphRuns: 50, items: 10_000, crowd: 1_000_000 };
    await withScratch(async (persist) => {
      await withServer("history", { persist, settings: { fleet: sizes.fleet } }, async (server) => {
        await seed(server, sizes);
        const db = await server.miniflare.getD1Database("BIDE_DB");
        const instances = await db
          .prepare("select sum(json_array_length(instances)) as n from instance_pages")
          .first("n");
        const seeded = sizes.fleet * sizes.runsEach * taskCount(FLEET_LEVELS);
        report.figure("Task instances in D1", Number(instances), "", { atLeast: seeded });
      });
      if (cases.includes("lists")) await measureLists(report, persist, sizes, quick ? 1 : 9);
      if (cases.includes("dashboard")) await measureDashboard(report, persist, sizes, quick ? 1 : 3);
      // Last, since it adds runs.
      if (cases.includes("find")) await measureFinding(report, persist, sizes, quick ? 1 : 9);
    });
  },
};
