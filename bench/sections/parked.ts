import { setTimeout as sleep } from "node:timers/promises";
import { subtract } from "../meter/usage.ts";
import { readMeter, settled } from "../support/metering.ts";
import { formatNumber } from "../support/report.ts";
import type { Section } from "../support/section.ts";
import { readMetric, type Server, startRuns, succeededRuns, withServer } from "../support/server.ts";
import { poll, timed } from "../support/timing.ts";

const TRIAL_SHARE = 10;
const WATCH_MS = 15_000;

async function park(server: Server, count: number, dueMs: number): Promise<void> {
  const parkedNow = (): Promise<number> => readMetric(server, "bide_tasks", "up_for_reschedule");
  const wanted = (await parkedNow()) + count;
  await startRuns(server, "parked", count, { dueMs });
  await poll(
    "every instance to park",
    250,
    async () => (await parkedNow()) === wanted,
    Math.min(600_000, dueMs - Date.now()),
  );
}

export const parked: Section = {
  name: "parked",
  about: "rescheduled instances cost nothing until they are due",
  async run({ report, quick }) {
    const count = quick ? 500 : 10_000;
    await withServer("parked", { settings: { metered: true } }, async (server) => {
      // A trial, which stays parked, tells how long this machine needs to park them all.
      const trial = count / TRIAL_SHARE;
      const trialMs = await timed(() => park(server, trial, Date.now() + 86_400_000));
      const dueMs = Math.ceil(Date.now() + TRIAL_SHARE * trialMs + WATCH_MS);
      await park(server, count, dueMs);
      const before = await settled(server);
      const quietMs = dueMs - Date.now() - 500;
      if (quietMs < 1_000) throw new Error("The scheduler was not at rest before the instances fell due.");
      await sleep(quietMs);
      const used = subtract((await readMeter(server)).usage, before.usage);

      report.figure(`Time watched, with ${formatNumber(count)} instances parked on one task`, quietMs / 1000, "s");
      // An alarm that was set for a lease, and is left to fire once rather than paid for again.
      report.figure("Requests in that time", used.objectRequests + used.workerRequests, "", { atMost: 2 });
      report.figure("Rows written in that time", used.objectRowsWritten + used.d1RowsWritten, "", { atMost: 2 });
      await poll("every run to succeed", 250, async () => (await succeededRuns(server)) >= count);
      report.figure("From due until D1 has them all finished", (Date.now() - dueMs) / 1000, "s");
      report.figure("Runs that succeeded", await succeededRuns(server), "", { exactly: count });
    });
  },
};
