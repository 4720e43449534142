import type { Command } from "commander";
import type { Run, RunState, RunSummary } from "../../client/index.ts";
import { addApiCommand, collect, commaList, type OutputOptions, wholeNumber } from "./shared/parts.ts";
import { connect } from "../connection/connect.ts";
import { type Columns, print, printFields, printTable, report } from "../terminal/output.ts";
import { elapsed, instanceName, shortTime, tally } from "../terminal/words.ts";
import { printInstances } from "./tasks.ts";

interface ListOptions extends OutputOptions {
  state?: RunState[];
  from?: string;
  to?: string;
  limit: number;
}

const runColumns: Columns<RunSummary> = {
  DAG: (run) => run.dagId,
  RUN: (run) => run.runId,
  STATE: (run) => run.state,
  TRIGGER: (run) => run.trigger,
  "LOGICAL DATE": (run) => shortTime(run.logicalDate),
  TOOK: elapsed,
  TASKS: (run) => tally(run.taskCounts),
};

const callerText = (caller: NonNullable<Run["calledBy"]>): string =>
  `${caller.dagId} ${caller.runId} ${instanceName(caller)}, step "${caller.step}"`;

async function list(dagId: string | undefined, { state, from, to, limit, ...options }: ListOptions): Promise<void> {
  const client = connect();
  const runs = await collect((page) => client.listRuns({ ...page, dagId, state, from, to }), limit);
  report(options, runs, () => printTable(runs, runColumns, "No runs."));
}

async function show(dagId: string, runId: string, options: OutputOptions): Promise<void> {
  const client = connect();
  const [run, tasks] = await Promise.all([
    client.getRun(dagId, runId),
    collect((page) => client.listTaskInstances(dagId, runId, { ...page, fold: true, outputs: options.json ?? false })),
  ]);
  report(options, { ...run, tasks }, () => {
    printFields({
      Run: `${run.dagId} ${run.runId}`,
      State: run.state,
      "Waiting on": run.waitingOn?.reason,
      Note: run.note,
      Trigger: run.triggeredBy === null ? run.trigger : `${run.trigger}, by ${run.triggeredBy}`,
      "Called by": run.calledBy && callerText(run.calledBy),
      "Logical date": shortTime(run.logicalDate),
      Started: shortTime(run.startedAt),
      Took: elapsed(run),
      Params: JSON.stringify(run.params),
    });
    print();
    printInstances(tasks);
  });
}

export function addRunCommands(program: Command): void {
  const runs = program.command("runs").description("list runs, or show one");
  addApiCommand(runs, {
    usage: "list [dag]",
    description: "list runs, newest first",
    examples: ["bide runs", "bide runs billing --state failed,degraded --from 2027-01-01"],
    isDefault: true,
  })
    .option("--state <states>", "one state, or several with commas between", commaList)
    .option("--from <time>", "the earliest logical date")
    .option("--to <time>", "the latest logical date")
    .option("-n, --limit <n>", "how many", wholeNumber, 20)
    .action(list);

  addApiCommand(runs, {
    usage: "show <dag> <run>",
    description: "show a run and its tasks",
    examples: ["bide runs show billing us-january"],
  }).action(show);
}
