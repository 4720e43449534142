import { totals } from "../growth/work.ts";
import { turnsBehind, usageOfKeys } from "../growth/tenants.ts";
import { formatNumber } from "../support/report.ts";
import type { Section, SectionContext } from "../support/section.ts";
import { runToEnd, startRuns, waitForRuns, withServer } from "../support/server.ts";
import { timed } from "../support/timing.ts";

const JOB_MS = 200;

async function besideAnother({ report, quick }: SectionContext): Promise<void> {
  const runs = quick ? 10 : 100;
  await withServer("tenants", {}, async (server) => {
    for (const [dagId, title, target] of [
      ["plain", "with no key", undefined],
      ["keyed", "with a key", { atMost: 1_000 }],
    ] as const) {
      const job = (): Promise<unknown> => runToEnd(server, dagId, { tenant: "small", ms: JOB_MS });
      await job();
      const runIds = await startRuns(server, dagId, runs, { tenant: "large", ms: JOB_MS });
      const name = `A ${JOB_MS} ms job behind another tenant's ${runs}, two at a time, ${title}`;
      report.figure(name, await timed(job), "ms", target);
      await waitForRuns(server, dagId, runIds);
    }
  });
}

async function costOfKeys({ report }: SectionContext, runs: number, hasPool: boolean): Promise<void> {
  const rowsEach = async (keys: number): Promise<number> =>
    totals(await usageOfKeys({ runs, keys, hasPool })).rows / runs;
  const title = `Rows for each of ${formatNumber(runs)} runs${hasPool ? " in a keyed pool" : ""}`;
  const few = await rowsEach(10);
  report.figure(`${title}, with 10 keys`, few, "");
  report.figure(`${title}, with a key each`, await rowsEach(runs), "", { atMost: few });
}

export const tenants: Section = {
  name: "tenants",
  about: "how long one key waits for another, and what many keys cost",
  cases: ["job", "backlog", "keys", "pool-keys"],
  async run(context) {
    const { report, quick, cases } = context;
    const runs = quick ? 500 : 100_000;
    if (cases.includes("job")) await besideAnother(context);
    if (cases.includes("backlog")) {
      const name = `Runs of a key with ${formatNumber(runs)} queued that start while another key's waits`;
      report.figure(name, await turnsBehind(runs), "", { atMost: 1 });
    }
    if (cases.includes("keys")) await costOfKeys(context, runs, false);
    if (cases.includes("pool-keys")) await costOfKeys(context, runs, true);
  },
};
