import { cpuItems, d1Queries, heavyItems, longCpu } from "../model/budgets.ts";
import { awaitedRun, circuitHop, hourlyTask } from "../model/lone-runs.ts";
import { range, type Scenario } from "../model/scenario.ts";
import { atOnce, fanOut, instantItems, slotUse } from "../model/width.ts";
import { withUnit } from "../support/report.ts";
import type { Section } from "../support/section.ts";

const scenarios: Record<string, Scenario> = {
  "cpu-items": cpuItems,
  "long-cpu": longCpu,
  "heavy-items": heavyItems,
  "d1-queries": d1Queries,
  "instant-items": instantItems,
  "fan-out": fanOut,
  awaited: awaitedRun,
  "slot-use": slotUse,
  "circuit-hop": circuitHop,
  hourly: hourlyTask,
  "at-once": atOnce,
};

/** These take seconds of real time. */
const large = new Set([d1Queries, instantItems, atOnce]);

export const model: Section = {
  name: "model",
  about: "dispatch on the test kit's model of Cloudflare, in virtual time",
  cases: [...Object.keys(scenarios), "range"],
  async run({ report, quick, cases }) {
    const named = cases.flatMap((name) => scenarios[name] ?? []);
    const chosen = (named.length > 0 ? named : Object.values(scenarios)).filter((each) => !(quick && large.has(each)));
    const overRange = cases.includes("range") || (cases.length === 0 && !quick);
    const rows: string[][] = [];
    for (const scenario of chosen) {
      const figures = await scenario({});
      if (!overRange) {
        for (const { name, value, unit, target } of figures) report.figure(name, value, unit, target);
        continue;
      }
      const columns = [await scenario(range.fast), figures, await scenario(range.slow)];
      for (const [row, { name, unit }] of figures.entries()) {
        rows.push([name, ...columns.map((column) => withUnit(column[row]?.value ?? NaN, unit))]);
      }
    }
    if (rows.length > 0) report.table([["On the model", "Fast end", "Default", "Slow end"], ...rows]);
  },
};
