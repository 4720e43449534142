import { type Command, Option } from "commander";
import type { BulkClear, ClearRequest, MarkRequest, RunChange } from "../../client/index.ts";
import { addApiCommand, collect, commaList, mapIndexOption, type OutputOptions } from "./shared/parts.ts";
import { connect } from "../connection/connect.ts";
import { readJson } from "./shared/input.ts";
import { type Columns, print, printTable, report } from "../terminal/output.ts";
import { counted, instanceName } from "../terminal/words.ts";

interface ClearOptions extends OutputOptions, Omit<ClearRequest, "taskIds"> {
  task?: string[];
  from?: string;
  to?: string;
}

interface MarkOptions extends OutputOptions, Omit<MarkRequest, "state"> {
  output?: string;
  outputFile?: string;
}

function reportChange(options: OutputOptions, verb: string, change: RunChange): void {
  report(options, change, () => {
    print(`${verb} ${counted(change.changed.length, "task instance")}. State of run ${change.runId}: ${change.state}.`);
    for (const instance of change.changed) print(`  ${instanceName(instance)}`);
    if (change.joins.length > 0) print(`Joining the run: ${change.joins.join(", ")}`);
    if (change.leaves.length > 0) print(`Leaving the run: ${change.leaves.join(", ")}`);
  });
}

async function cancel(dagId: string, runId: string, options: OutputOptions & { note?: string }): Promise<void> {
  reportChange(options, "Cancelled", await connect().cancelRun(dagId, runId, { note: options.note }));
}

async function clear(dagId: string, runId: string | undefined, options: ClearOptions): Promise<void> {
  const { json, task: taskIds, from, to, ...rest } = options;
  const verb = rest.dryRun ? "Would clear" : "Cleared";
  if (runId !== undefined && from === undefined && to === undefined) {
    return reportChange({ json }, verb, await connect().clearRun(dagId, runId, { taskIds, ...rest }));
  }
  if (runId !== undefined || from === undefined || to === undefined) {
    throw new Error("Name one run, or give a range of runs with both --from and --to.");
  }
  const client = connect();
  const runs = await collect(({ cursor }) => client.clearRuns(dagId, { taskIds, from, to, cursor, ...rest }));
  const columns: Columns<BulkClear["items"][number]> = {
    RUN: (run) => run.runId,
    [verb.toUpperCase()]: (run) => run.changed,
    JOINS: (run) => run.joins.join(", "),
    LEAVES: (run) => run.leaves.join(", "),
    REFUSED: (run) => run.refused,
  };
  report({ json }, runs, () => printTable(runs, columns, "No runs in that range."));
}

async function mark(
  dagId: string,
  runId: string,
  taskId: string,
  state: MarkRequest["state"],
  { json, outputFile, ...options }: MarkOptions,
): Promise<void> {
  const body = { ...options, output: await readJson("--output", options.output, outputFile) };
  reportChange({ json }, "Changed", await connect().markTask(dagId, runId, taskId, { state, ...body }));
}

const setPaused =
  (paused: boolean) =>
  async (dagId: string, options: OutputOptions): Promise<void> => {
    const dag = await connect().setPaused(dagId, paused);
    report(options, dag, () => print(`${dag.dagId} is ${dag.paused ? "paused" : "active"}.`));
  };

export function addRepairCommands(program: Command): void {
  addApiCommand(program, {
    usage: "cancel <dag> <run>",
    description: "cancel a run",
    examples: ['bide cancel billing us-january --note "wrong region"'],
  })
    .option("--note <text>", "why")
    .action(cancel);

  addApiCommand(program, {
    usage: "clear <dag> [run]",
    description: "run tasks again, in one run or a range of runs",
    examples: [
      "bide clear billing us-january --task extract --downstream",
      "bide clear billing --from 2027-01-01 --to 2027-01-07 --only-failed --dry-run",
    ],
  })
    .option("-t, --task <ids>", "one task, or several with commas between (default: all)", commaList)
    .addOption(mapIndexOption().conflicts(["from", "to"]))
    .option("--downstream", "also all that follows these tasks")
    .option("--only-failed", "leave what did not fail")
    .option("--fresh", "drop their steps and give them new idempotency keys, so that the work is done again")
    .option("--from <time>", "the earliest logical date of a range")
    .option("--to <time>", "the latest logical date of a range")
    .option("--dry-run", "only say what would be cleared")
    .action(clear);

  addApiCommand(program, {
    usage: "mark <dag> <run> <task> <state>",
    description: "set a task to success, failed or skipped",
    examples: [
      'bide mark billing us-january load success --note "loaded by hand"',
      `bide mark billing us-january total success --output '{"cents":1200}'`,
    ],
  })
    .addOption(
      new Option("-o, --output <json>", 'what the tasks that read it get, or "-" for standard input').conflicts(
        "outputFile",
      ),
    )
    .option("-f, --output-file <file>", "read the output from a file")
    .addOption(mapIndexOption())
    .option("--note <text>", "why")
    .action(mark);

  addApiCommand(program, {
    usage: "pause <dag>",
    description: "start no more runs of a DAG",
    examples: ["bide pause billing"],
  }).action(setPaused(true));

  addApiCommand(program, {
    usage: "unpause <dag>",
    description: "let a DAG start runs again",
    examples: ["bide unpause billing"],
  }).action(setPaused(false));
}
