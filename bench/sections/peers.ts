import { type Case, type CaseName, cases, criticalPathMs, totalOf } from "../peers/cases.ts";
import type { Sample } from "../peers/driver.ts";
import { type Engine, startEngine } from "../peers/engine.ts";
import { installPeer } from "../peers/install.ts";
import { formatNumber, type Report } from "../support/report.ts";
import type { Section } from "../support/section.ts";
import { median, range } from "../support/timing.ts";

/** For cases that were asked for by name. */
const FULL_SAMPLES = 5;

/** Each engine's samples of one case. */
type Samples = Map<Engine, Sample[]>;
type Results = Map<CaseName, Samples>;

/** The engines take turns, and another begins each round, so that a machine whose speed drifts favours none. */
async function measure(engines: Engine[], what: Case, rounds: number): Promise<Samples> {
  // The first sample is discarded, so all can take it at once.
  const first = await Promise.all(engines.map((engine) => engine.sample(what)));
  const able = engines.filter((_, index) => first[index]);
  const samples: Samples = new Map(able.map((engine) => [engine, []]));
  for (const round of range(rounds)) {
    const shift = round % able.length;
    for (const engine of [...able.slice(shift), ...able.slice(0, shift)]) {
      const sample = await engine.sample(what);
      if (sample) samples.get(engine)?.push(sample);
    }
  }
  return samples;
}

/** Of an even number, the mean of the middle two: `median` would give the better of two samples. */
const middle = (values: number[]): number => (median(values) - median(values.map((value) => -value))) / 2;

/** The time beyond the critical path. Where no task waits, that is all of it. */
const overheadMs = ({ workload }: Case, samples: Sample[]): number =>
  middle(samples.map(({ ms }) => ms)) - criticalPathMs(workload);

function describe(what: Case, samples: Sample[]): string {
  const ms = overheadMs(what, samples);
  const total = totalOf(what.workload) * (what.together ?? 1);
  if (what.unit) return formatNumber(what.unit === "tasks/s" ? (1000 * total) / ms : ms / total);
  return `${formatNumber(ms + criticalPathMs(what.workload))} (${formatNumber(ms)})`;
}

function tabulate(report: Report, engines: Engine[], results: Results): void {
  const rows = [...results]
    .filter(([name]) => cases[name].way !== "front")
    .map(([name, samples]) => [
      name,
      cases[name].unit ?? "ms (overhead)",
      ...engines.map((engine) => {
        const own = samples.get(engine);
        return own ? describe(cases[name], own) : "";
      }),
    ]);
  if (rows.length > 0) report.table([["Workload", "Unit", ...engines.map(({ title }) => title)], ...rows]);
}

const shortTitle = ({ title }: Engine): string => title.replace(/ [(\d].*/, "");

function reportFront(report: Report, name: CaseName, samples: Samples): void {
  for (const [engine, own] of samples) {
    const share = middle(own.map(({ ms, frontMs = NaN }) => 1 - ms / frontMs));
    report.figure(
      `${cases[name].workload}: Miniflare's front would take, of ${shortTitle(engine)}'s time`,
      100 * share,
      "%",
    );
  }
}

function compare(report: Report, name: CaseName, results: Results): void {
  const what = cases[name];
  const own = [...(results.get(name) ?? [])].find(([engine]) => engine.name === "bide")?.[1];
  if (!own) return;
  const rivals = [...(results.get(what.way ? "many" : name) ?? [])]
    .filter(([engine]) => engine.name !== "bide")
    .map(([engine, theirs]) => ({ engine, ratio: overheadMs(what, theirs) / overheadMs(what, own) }));

  const workflows = rivals.find(({ engine }) => engine.name === "workflows");
  if (workflows && what.timesWorkflows) {
    report.figure(`${name}: against Workflows`, workflows.ratio, "×", { atLeast: what.timesWorkflows });
  }
  const [fastest] = rivals.toSorted((a, b) => a.ratio - b.ratio);
  if (!fastest) return;
  const title = `${name}: ${what.unit ? "" : "by overhead, "}against the fastest (${shortTitle(fastest.engine)})`;
  report.figure(title, fastest.ratio, "×", { atLeast: 2 });
}

export const peers: Section = {
  name: "peers",
  about: "Bide beside Cloudflare Workflows, Restate and DBOS",
  cases: Object.keys(cases),
  async run({ report, quick, cases: chosen, peers: names }) {
    names.forEach(installPeer);
    const named = chosen.length < Object.keys(cases).length;
    const engines: Engine[] = [];
    const results: Results = new Map();
    try {
      for (const name of names) engines.push(await startEngine(name));
      for (const name of chosen as CaseName[]) {
        const what = cases[name];
        // Only Bide's front is measured unless that is asked for: Workflows' takes half a minute.
        const entrants = engines.filter((engine) => named || what.way !== "front" || engine.name === "bide");
        const samples = await measure(entrants, what, quick ? 1 : named ? FULL_SAMPLES : what.samples);
        results.set(name, samples);
        const lists = [...samples].map(
          ([engine, own]) => `${engine.name} ${own.map(({ ms }) => formatNumber(ms)).join(" ")}`,
        );
        console.error(`    ${name}, ms: ${lists.join("; ")}`);
      }
    } finally {
      await Promise.all(engines.map((engine) => engine.stop()));
    }

    tabulate(report, engines, results);
    for (const [name, samples] of results) {
      if (cases[name].way === "front") reportFront(report, name, samples);
      else compare(report, name, results);
    }
    const all = [...results.values()].flatMap((samples) => [...samples.values()].flat());
    const lags = all.flatMap(({ historyMs }) => historyMs ?? []);
    if (lags.length > 0) report.figure("Until D1 has caught up", Math.max(...lags), "ms", { atMost: 2_000 });
  },
};
