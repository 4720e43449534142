import { formatNumber, type Report } from "../support/report.ts";
import type { Section } from "../support/section.ts";
import { readMetric, succeededRuns, withServer } from "../support/server.ts";
import { registerFleet } from "../support/fleet.ts";
import { median, poll } from "../support/timing.ts";

function oneDue(report: Report, fleet: number, ticks: number): Promise<void> {
  return withServer("fleet", { settings: { fleet, ticking: true } }, async (server) => {
    await registerFleet(server, fleet + 1);
    await server.fireCron();
    const from = new Date().toISOString();
    const runs = await poll("the ticks", 1_000, async () => {
      const { items } = await server.client.listRuns({ dagId: "ticking", state: ["success"], from });
      return items.length >= ticks && items;
    });
    const tasks = await Promise.all(
      runs.map(({ runId }) => server.client.getTaskInstance("ticking", runId, "lateness")),
    );
    const worstMs = Math.max(...tasks.map(({ output }) => Number(output)));
    const name = `From a tick to its first task's code, with ${formatNumber(fleet)} DAGs defined, at worst`;
    report.figure(name, worstMs, "ms", { atMost: 1_000 });
  });
}

function everyDue(report: Report, fleet: number): Promise<void> {
  // Time enough for every DAG's object to be made first.
  const fleetDueMs = Math.ceil(Date.now() / 1000 + 5 + fleet / 25) * 1000;
  return withServer("fleet", { settings: { fleet, fleetDueMs } }, async (server) => {
    await registerFleet(server, fleet);
    if (Date.now() > fleetDueMs) throw new Error("The tick came before every DAG was registered.");
    await poll("every DAG's run", 1_000, async () => (await succeededRuns(server)) >= fleet);
    const { items } = await server.client.listRuns({ limit: fleet });
    const startsMs = items.map(({ startedAt }) => Date.parse(startedAt ?? "") - fleetDueMs);
    report.figure(`${formatNumber(fleet)} DAGs due at once: from the tick to a start, median`, median(startsMs), "ms");
    report.figure("To the last start", Math.max(...startsMs), "ms");
    report.figure("Runs made", await readMetric(server, "bide_runs_total"), "", { exactly: fleet });
  });
}

const fleetOf = (quick: boolean): number => (quick ? 50 : 1_000);

export const schedule: Section = {
  name: "schedule",
  about: "how soon after its tick a run starts, with 1,000 DAGs defined",
  run: ({ report, quick }) => oneDue(report, fleetOf(quick), quick ? 2 : 5),
};

export const allDue: Section = {
  name: "all-due",
  about: "1,000 DAGs with the same tick",
  long: true,
  run: ({ report, quick }) => everyDue(report, fleetOf(quick)),
};
