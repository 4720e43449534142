import { createTestKit, type TestKit, type Usage } from "../../src/testing/index.ts";
import { dollars } from "../../src/testing/usage/prices.ts";
import { type Pipeline, pipelines } from "../model/pipelines.ts";
import { formatNumber, withUnit } from "../support/report.ts";
import type { Section } from "../support/section.ts";
import { median } from "../support/timing.ts";

const MONTH_MS = 30 * 86_400_000;

interface Priced {
  usage: Usage;
  runs: number;
  runsAMonth: number;
  runMs: number;
}

async function price({ name, everyMs, pools, ...pipeline }: Pipeline, runs: number): Promise<Priced> {
  const flow = pipeline.define((request, cpu) => async ({ signal, log }) => {
    await kit.request(request, signal);
    kit.compute(cpu);
    log("Done");
  });
  const kit: TestKit = createTestKit({ dags: [flow], pools, platform: "cloudflare", now: "2027-01-01T00:00:01Z" });
  const startMs = kit.now.getTime();
  for (let run = 1; run <= runs; run++) {
    await kit.advanceTo(new Date(startMs + run * everyMs));
    if (!flow.definition.spec.timetable) await kit.trigger(flow);
  }
  await kit.advance(`${everyMs / 2}ms`);
  await kit.pause(flow);
  const succeeded = (await kit.runs(flow)).filter(({ state }) => state === "success");
  if (succeeded.length !== runs) throw new Error(`${name}: ${succeeded.length} of ${runs} runs succeeded.`);
  const runMs = median(succeeded.map(({ createdAt, endedAt }) => Date.parse(endedAt ?? "") - Date.parse(createdAt)));
  // Deleting rows is billed too.
  await kit.advance("31d");
  return { usage: kit.usage(), runs, runsAMonth: MONTH_MS / everyMs, runMs };
}

const monthly =
  (part: (usage: Usage) => number) =>
  ({ usage, runs, runsAMonth }: Priced): string =>
    withUnit(Number(((part(usage) * runsAMonth) / runs).toPrecision(2)), "$");

const rows: Record<string, (priced: Priced) => string> = {
  "Runs a month": ({ runsAMonth }) => formatNumber(runsAMonth),
  "A run takes": ({ runMs }) => withUnit(runMs / 1000, "s"),
  "Tasks on runners": ({ usage: { onQueue, onRunners } }) =>
    `${Math.round((100 * onRunners) / (onQueue + onRunners))}%`,
  "A thousand runs": ({ usage, runs }) => withUnit(Number(((1000 * usage.dollars) / runs).toPrecision(2)), "$"),
  "**A month**": monthly((usage) => usage.dollars),
  "Of that, rows written": monthly(({ rowsWritten, d1RowsWritten }) =>
    dollars({ objectRowsWritten: rowsWritten, d1RowsWritten }),
  ),
  "Of that, runners' time": monthly(({ runnerSeconds }) => dollars({ objectMs: 1000 * runnerSeconds })),
  "Of that, other objects' time": monthly(({ objectSeconds, runnerSeconds }) =>
    dollars({ objectMs: 1000 * (objectSeconds - runnerSeconds) }),
  ),
  "Of that, Workers Logs": monthly(({ logBytes }) => dollars({ logBytes })),
};

export const prices: Section = {
  name: "prices",
  about: "what three pipelines cost on the test kit's model of Cloudflare",
  async run({ report, quick }) {
    const columns: Priced[] = [];
    for (const pipeline of pipelines) columns.push(await price(pipeline, quick ? 2 : pipeline.runs));
    report.table([
      ["Modelled", ...pipelines.map(({ name }) => name)],
      ...Object.entries(rows).map(([title, cell]) => [title, ...columns.map(cell)]),
    ]);
  },
};
