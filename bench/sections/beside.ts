import { lateBeside, type Load } from "../growth/beside.ts";
import { formatNumber } from "../support/report.ts";
import type { Section } from "../support/section.ts";

function loadsOf(scale: number): Record<string, [title: string, load: Load]> {
  const [items, runs] = [10_000 * scale, 100_000 * scale];
  return {
    "large-run": [
      `A run of ${formatNumber(10 * items)} instances`,
      { maps: 10, items, itemTime: "12s", tailTime: "10m", start: { runs: 1 } },
    ],
    backlog: [
      `A backlog of ${formatNumber(runs)} runs`,
      { maps: 0, items: 0, itemTime: "1s", tailTime: "20s", start: { runs } },
    ],
    "wide-backfill": [
      `A backfill of 40 runs at a time, with ${formatNumber(items / 4)} items each`,
      { maps: 1, items: items / 4, itemTime: "1s", tailTime: "5m", start: { backfill: 40 } },
    ],
  };
}

export const beside: Section = {
  name: "beside",
  about: "how late small work is beside a large load, in virtual time",
  cases: Object.keys(loadsOf(1)),
  async run({ report, quick, cases }) {
    for (const [name, [title, load]] of Object.entries(loadsOf(quick ? 0.02 : 1))) {
      if (!cases.includes(name)) continue;
      const { tick, poke, sleep, retry, otherDagsSlot, liveRun } = (await lateBeside(load, false)).late;
      const target = { atMost: 1_000 };
      report.figure(`${title}: a tick's first task`, tick, "ms", target);
      report.figure(`${title}: a poke, a sleep or a retry`, Math.max(poke, sleep, retry), "ms", target);
      report.figure(`${title}: another DAG's slot`, otherDagsSlot, "ms", target);
      // A run by hand joins the end of a backlog of such runs.
      if (name !== "backlog") report.figure(`${title}: a run by hand`, liveRun, "ms", target);
    }
  },
};
