// These load their work only when called, to keep the other commands quick.
import { type Command, InvalidArgumentError, Option } from "commander";
import type { CheckOptions } from "../project/check/check.ts";
import { addCommand, wholeNumber } from "./shared/parts.ts";

function portNumber(text: string): number {
  const port = wholeNumber(text);
  if (port > 65_535) throw new InvalidArgumentError("The highest port is 65535.");
  return port;
}

function tickCount(text: string): number {
  const count = wholeNumber(text);
  if (count < 1 || count > 1000) throw new InvalidArgumentError("It must be from 1 to 1000.");
  return count;
}

/** Also the options of this repository's `npm start`. */
export const withDevOptions = (command: Command): Command =>
  command
    .addOption(new Option("--port <n>", "default: 8787, or the next that is free").argParser(portNumber))
    .option("--base-path <path>", "the scheduler's basePath, if it has one")
    .allowUnknownOption()
    .argument("[wrangler options...]", "passed on to `wrangler dev`");

export function addProjectCommands(program: Command): void {
  addCommand(program, {
    usage: "init <dir>",
    description: "write a small working project",
    examples: ["bide init my-dags"],
  })
    .option("--no-install", "only write the files")
    .action(async (folder: string, options: { install: boolean }) => {
      const { initProject } = await import("../project/init.ts");
      initProject(folder, options);
    });

  withDevOptions(
    addCommand(program, {
      usage: "dev",
      description: "serve this project locally, with a token and a link that signs in",
      examples: ["bide dev", "bide dev --port 9000"],
    }),
  ).action(async (wranglerArguments: string[], options: { port?: number; basePath?: string }) => {
    const { startDevServer } = await import("../project/dev-server.ts");
    await startDevServer(wranglerArguments, options);
  });

  addCommand(program, {
    usage: "check",
    description: "load this project's DAGs and configuration, print the next ticks, and name each fault",
    examples: ["bide check", "bide check --env staging --ticks 10"],
  })
    .option("-e, --env <name>", "an environment of the configuration")
    .option("-c, --config <path>", "default: the configuration that wrangler finds")
    .addOption(new Option("--ticks <n>", "how many of each DAG").default(3).argParser(tickCount))
    .option("--json", "print JSON, for scripts")
    .action(async (options: CheckOptions) => {
      const { checkProject } = await import("../project/check/check.ts");
      await checkProject(options);
    });
}
