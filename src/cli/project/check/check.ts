import { failed, ok } from "../../../operations/deployment/finding.ts";
import type { DagOutline } from "../../../operations/deployment/outline.ts";
import { exitCodes } from "../../exit-codes.ts";
import { allPass, type NamedFinding, printFindings } from "../../terminal/findings.ts";
import { print, report } from "../../terminal/output.ts";
import { counted, shortTime, timeInZone } from "../../terminal/words.ts";
import { findingsOf } from "./findings.ts";
import { loadWorker } from "./load.ts";
import { type ProjectOptions, readProject } from "./project.ts";

export interface CheckOptions extends ProjectOptions {
  ticks: number;
  json?: boolean;
}

const NO_SCHEDULER = failed(
  "The Worker's code makes no scheduler when it is loaded.",
  "Call createScheduler() or createTaskWorker() at the top level of a module that the Worker imports.",
);

async function examine(options: CheckOptions): Promise<{ checks: NamedFinding[]; dags: DagOutline[] }> {
  const name = "code";
  try {
    const project = readProject(options);
    const loaded = await loadWorker(project, options.ticks);
    // The scheduler and a task Worker may be made in a module that both import. Only the first has a DagObject.
    const isTaskWorker = !Object.values(loaded.classes).includes("DagObject");
    const outline = loaded.outlines.find((one) => one.isTaskWorker === isTaskWorker) ?? loaded.outlines[0];
    if (!outline) return { checks: [{ name, ...NO_SCHEDULER }], dags: [] };
    const findings = {
      [name]: ok(`The Worker loads, with ${counted(outline.dags.length, "DAG")}.`),
      ...findingsOf({ ...project, ...loaded, ...outline }),
    };
    return { checks: Object.entries(findings).map(([name, finding]) => ({ name, ...finding })), dags: outline.dags };
  } catch (error) {
    return { checks: [{ name, status: "failed", detail: describeError(error), mend: null }], dags: [] };
  }
}

/** Wrangler keeps the place of a syntax error beside the message. */
function describeError(error: unknown): string {
  const { message, location } = error as Error & { location?: { file?: string; line: number } };
  return location?.file ? `${location.file}:${location.line}: ${message}` : message;
}

function printDag({ dagId, taskCount, schedule, timezone, nextTicks }: DagOutline): void {
  print(`${dagId} (${counted(taskCount, "task")}): ${schedule?.description ?? "When triggered"}`);
  if (schedule && schedule.type !== "assets" && nextTicks.length === 0) print("  It has no tick to come.");
  const inZone = timeInZone(timezone);
  for (const tick of nextTicks) print(`  ${shortTime(tick)}  ${inZone(tick)} in ${timezone}`);
}

export async function checkProject(options: CheckOptions): Promise<void> {
  const { checks, dags } = await examine(options);
  report(options, { ok: allPass(checks), checks, dags }, () => {
    dags.forEach(printDag);
    if (dags.length > 0) print();
    printFindings(checks);
  });
  if (!allPass(checks)) process.exitCode = exitCodes.error;
}
