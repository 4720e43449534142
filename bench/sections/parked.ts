import { setTimeout as sleep } from "node:timers/promises";
import { subtract } from "../meter/usage.ts";
import { readMeter, settled } from "../support/metering.ts";
import { formatNumber } from "../support/report.ts";
import type { Section } from "../support/section.ts";
import { readMetric, startRuns, succeededRuns, withServer } from "../support/server.ts";
import { poll } from "../support/timing.ts";

export const parked: Section = {
  name: "parked",
  about: "rescheduled instances cost nothing until they are due",
  async run({ report, quick }) {
    const [count, delayMs] = quick ? [500, 10_000] : [10_000, 45_000];
    await withServer("parked", { settings: { metered: true } }, async (server) => {
      const dueMs = Date.now() + delayMs;
      await startRuns(server, "parked", count, { dueMs });
      await poll("every instance to park", 500, async () => {
        if (Date.now() > dueMs - 4_000) throw new Error("The instances fell due before they had all parked.");
        return (await readMetric(server, "bide_tasks", "up_for_reschedule")) === count;
      });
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
