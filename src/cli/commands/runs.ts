import type { Command } from "commander";
import type { Run, RunState, KeyQueue, RunSummary } from "../../client/index.ts";
import { addApiCommand, collect, commaList, type OutputOptions, repeated, wholeNumber } from "./shared/parts.ts";
import { formatDuration } from "../../engine/kernel/time/duration.ts";
import { connect } from "../connection/connect.ts";
import { type Columns, print, printFields, printTable, report } from "../terminal/output.ts";
import { elapsed, instanceName, shortTime, tally } from "../terminal/words.ts";
import { printInstances } from "./tasks.ts";

interface ListOptions extends OutputOptions {
  state?: RunState[];
  from?: string;
  to?: string;
  label?: string[];
  key?: string;
  search?: string;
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

async function list(dagId: string | undefined, { limit, json, ...filters }: ListOptions): Promise<void> {
  const client = connect();
  const runs = await collect((page) => client.listRuns({ ...page, dagId, ...filters }), limit);
  const columns = runs.some(({ key }) => key !== null)
    ? { ...runColumns, KEY: (run: RunSummary) => run.key }
    : runColumns;
  report({ json }, runs, () => printTable(runs, columns, "No runs."));
}

const keyColumns: Columns<KeyQueue> = {
  KEY: ({ key }) => key,
  QUEUED: ({ queued }) => queued,
  RUNNING: ({ running }) => running,
  "LONGEST WAIT": ({ queued, longestWaitMs }) =>
    queued === 0 ? null : formatDuration(Math.round(longestWaitMs / 1000) * 1000),
};

async function listKeys(dagId: string, options: OutputOptions & { limit: number }): Promise<void> {
  const client = connect();
  const keys = await collect((page) => client.listKeys(dagId, page), options.limit);
  report(options, keys, () => printTable(keys, keyColumns, "No key has an unfinished run."));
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
      Key: run.key,
      Priority: run.priority || null,
      Labels: Object.entries(run.labels)
        .map(([name, value]) => `${name}:${value}`)
        .join(", "),
      "Run at": shortTime(run.runAt),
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
    .option("--label <name:value>", "only runs with this label. May be given several times", repeated)
    .option("--key <key>", "only runs with this key")
    .option("--search <text>", "the start of a run's id or key")
    .option("-n, --limit <n>", "how many", wholeNumber, 20)
    .action(list);

  addApiCommand(runs, {
    usage: "show <dag> <run>",
    description: "show a run and its tasks",
    examples: ["bide runs show billing us-january"],
  }).action(show);

  addApiCommand(program, {
    usage: "keys <dag>",
    description: "list the keys that have unfinished runs, longest queue first",
    examples: ["bide keys sync-tenant"],
  })
    .option("-n, --limit <n>", "how many", wholeNumber, 20)
    .action(listKeys);
}
