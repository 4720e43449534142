import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import type { PeerResult } from "../peers/driver.ts";
import { installPeer } from "../peers/install.ts";
import { type Shape, shapes } from "../peers/shapes.ts";
import { formatNumber, type Report } from "../support/report.ts";
import type { Section } from "../support/section.ts";

// restate-server looks for a newer release when it starts, and no setting stops that.
const LOOPBACK_ONLY = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

interface Comparison {
  figure: keyof PeerResult["figures"];
  title: string;
  /** The workload of the other engines that it is held against. */
  shape: Shape;
  timesWorkflows?: number;
  timesFastest: number;
}

const comparisons: Comparison[] = [
  { figure: "single", title: "single", shape: "single", timesWorkflows: 1.3, timesFastest: 1 },
  { figure: "chain", title: "chain", shape: "chain", timesWorkflows: 2, timesFastest: 2 },
  { figure: "fanout", title: "fanout", shape: "fanout", timesWorkflows: 8, timesFastest: 2 },
  { figure: "many", title: "many", shape: "many", timesWorkflows: 5, timesFastest: 1 },
  { figure: "batch", title: "many, batch trigger and a GET a run", shape: "many", timesFastest: 2 },
  { figure: "batchWait", title: "many, batch trigger with `?wait=`", shape: "many", timesFastest: 2 },
];
const units: Record<Shape, string> = { single: "ms a run", chain: "ms a hop", fanout: "tasks/s", many: "tasks/s" };

async function measurePeer(name: string, repeats: number, workloads: string[]): Promise<PeerResult> {
  console.error(`  ${name}`);
  const script = [process.execPath, resolve(import.meta.dirname, "../peers/measure.ts"), name, String(repeats)];
  const [command = "", ...args] = [...(name === "restate" ? LOOPBACK_ONLY : []), ...script, ...workloads];
  const child = spawn(command, args, { stdio: ["ignore", "inherit", "inherit", "ipc"] });
  let result: PeerResult | undefined;
  child.on("message", (message) => (result = message as PeerResult));
  await once(child, "close");
  if (!result) throw new Error(`Measuring ${name} failed. Its error is above.`);
  return result;
}

function compare(report: Report, results: Map<string, PeerResult>): void {
  const bide = results.get("bide");
  for (const { figure, title, shape, timesWorkflows, timesFastest } of comparisons) {
    const own = bide?.figures[figure];
    if (own === undefined) continue;
    if (figure !== shape) report.figure(title, own, units[shape]);
    const rivals = [...results]
      .filter(([name]) => name !== "bide")
      .map(([name, result]) => {
        const theirs = result.figures[shape] ?? NaN;
        return { name, title: result.title, ratio: units[shape] === "tasks/s" ? own / theirs : theirs / own };
      });
    const workflows = rivals.find(({ name }) => name === "workflows");
    if (workflows && timesWorkflows) {
      report.figure(`${title}: against Workflows`, workflows.ratio, "×", { atLeast: timesWorkflows });
    }
    const [fastest] = rivals.toSorted((a, b) => a.ratio - b.ratio);
    if (fastest) {
      const name = fastest.title.replace(/ [(\d].*/, "");
      report.figure(`${title}: against the fastest (${name})`, fastest.ratio, "×", { atLeast: timesFastest });
    }
  }
  if (bide?.historyMs !== undefined) report.figure("Until D1 has caught up", bide.historyMs, "ms", { atMost: 2_000 });
}

export const peers: Section = {
  name: "peers",
  about: "Bide beside Cloudflare Workflows, Restate and DBOS",
  cases: Object.keys(shapes),
  async run({ report, quick, cases, peers: names }) {
    names.forEach(installPeer);
    const results = new Map<string, PeerResult>();
    for (const name of names) results.set(name, await measurePeer(name, quick ? 1 : 5, cases));

    const workloads = cases as Shape[];
    report.table([
      ["Engine", ...workloads.map((shape) => `${shape}, ${units[shape]}`)],
      ...[...results.values()].map(({ title, figures }) => [
        title,
        ...workloads.map((shape) => formatNumber(figures[shape] ?? NaN)),
      ]),
    ]);
    compare(report, results);
  },
};
