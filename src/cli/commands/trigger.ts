import { type Command, InvalidArgumentError, Option } from "commander";
import type { Client, Run } from "../../client/index.ts";
import { addApiCommand, type OutputOptions } from "./shared/parts.ts";
import { connect } from "../connection/connect.ts";
import { exitCodeOf } from "../exit-codes.ts";
import { awaitRun, followRun } from "./shared/follow-run.ts";
import { readJson } from "./shared/input.ts";
import { print, report } from "../terminal/output.ts";

const EXIT_CODES = "The exit code is 0 for success, 2 for degraded, 3 for failed and 4 for cancelled.";

interface TriggerOptions extends OutputOptions {
  params?: string;
  paramsFile?: string;
  runId?: string;
  logicalDate?: string;
  runAt?: string;
  label?: Record<string, string>;
  wait?: boolean;
}

function addLabel(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^:]+):(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Write it as name:value, such as tenant:acme.");
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError("That name is given twice.");
  return { ...earlier, [name]: value };
}

function reportRun(run: Run, options: OutputOptions): void {
  report(options, run, () => print(`Run ${run.runId} of ${run.dagId}: ${run.state}. ${run.waitingOn?.reason ?? ""}`));
}

async function waitForEnd(client: Client, run: Run, options: OutputOptions): Promise<void> {
  // A trigger-only token may read the run but not its tasks.
  const showsTasks = !options.json && (await client.me()).role !== "trigger";
  const ended = await (showsTasks ? followRun : awaitRun)(client, run);
  if (!showsTasks) reportRun(ended, options);
  process.exitCode = exitCodeOf(ended.state);
}

async function trigger(dagId: string, options: TriggerOptions): Promise<void> {
  const params = await readJson("--params", options.params, options.paramsFile);
  const client = connect();
  const { runId, logicalDate, runAt, label: labels } = options;
  const run = await client.trigger(dagId, { params, runId, logicalDate, runAt, labels });
  if (options.wait) return waitForEnd(client, run, options);
  reportRun(run, options);
}

async function wait(dagId: string, runId: string, options: OutputOptions): Promise<void> {
  const client = connect();
  await waitForEnd(client, await client.getRun(dagId, runId), options);
}

export function addTriggerCommands(program: Command): void {
  addApiCommand(program, {
    usage: "trigger <dag>",
    description: "start a run",
    examples: [
      "bide trigger billing --wait",
      `bide trigger billing --params '{"region":"us"}' --run-id us-january`,
      "bide trigger billing --params-file params.json",
    ],
  })
    .addOption(new Option("-p, --params <json>", 'the params, or "-" for standard input').conflicts("paramsFile"))
    .option("-f, --params-file <file>", "read the params from a file")
    .option("--run-id <id>", "makes the command safe to repeat (default: a random id)")
    .option("--logical-date <time>", "ISO 8601 (default: now)")
    .option("--run-at <time>", "keeps the run queued until then")
    .option("--label <name:value>", "text to find the run by. May be given several times", addLabel)
    .option("-w, --wait", `show progress until the run ends. ${EXIT_CODES}`)
    .action(trigger);

  addApiCommand(program, {
    usage: "wait <dag> <run>",
    description: `show a run's progress until it ends. ${EXIT_CODES}`,
    examples: ["bide wait billing us-january"],
  })
    .summary("show a run's progress until it ends")
    .action(wait);
}
