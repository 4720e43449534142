import { deliver, signDeliveries } from "../support/deliver.ts";
import { atRate } from "../support/load.ts";
import type { Section } from "../support/section.ts";
import { readMetric, succeededRuns, withServer } from "../support/server.ts";
import { inFlight, percentile, poll, range } from "../support/timing.ts";

const PER_SECOND = 500;
const WARM_UP = 200;
const SENT_TWICE_ONE_IN = 50;

export const webhooks: Section = {
  name: "webhooks",
  about: `${PER_SECOND} signed webhooks a second to one DAG`,
  async run({ report, quick }) {
    const seconds = quick ? 3 : 30;
    const count = PER_SECOND * seconds;
    await withServer("width", {}, async (server) => {
      await inFlight(await signDeliveries(WARM_UP), (delivery) => deliver(server, delivery));
      const deliveries = await signDeliveries(count);
      const runIds = new Set<string>();
      const latenciesMs = await atRate(PER_SECOND, deliveries, async (delivery, index) => {
        const copies = range(index % SENT_TWICE_ONE_IN === 0 ? 2 : 1);
        await Promise.all(copies.map(async () => runIds.add(await deliver(server, delivery))));
      });
      report.figure(`Time to a 202 over ${seconds} s, median`, percentile(latenciesMs, 0.5), "ms");
      report.figure("Time to a 202, at worst", Math.max(...latenciesMs), "ms", { atMost: 1_000 });

      await poll("every run to end", 250, async () => {
        return (await succeededRuns(server)) >= WARM_UP + count && (await readMetric(server, "bide_runs")) === 0;
      });
      report.figure("Different run ids in the answers", runIds.size, "", { exactly: count });
      report.figure("Runs that succeeded", (await succeededRuns(server)) - WARM_UP, "", { exactly: count });
    });
  },
};
