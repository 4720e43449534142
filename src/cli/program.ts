import { Command } from "commander";
import { addBackfillCommands } from "./commands/backfills.ts";
import { addCircuitCommands } from "./commands/circuits.ts";
import { addDagCommands } from "./commands/dags.ts";
import { addDeliveryCommands } from "./commands/deliveries.ts";
import { addDoctorCommand } from "./commands/doctor.ts";
import { addPoolCommands } from "./commands/pools.ts";
import { addProjectCommands } from "./commands/project.ts";
import { addRepairCommands } from "./commands/repair.ts";
import { addRunCommands } from "./commands/runs.ts";
import { addStateCommands } from "./commands/state.ts";
import { addStepCommands } from "./commands/steps.ts";
import { addTaskCommands } from "./commands/tasks.ts";
import { addTriggerCommands } from "./commands/trigger.ts";
import { manifest } from "./project/own-package.ts";
import { harmless } from "./terminal/harmless.ts";

const FOOTER = `
In a project, bide finds the local server and its token. For a deployment, set BIDE_URL and BIDE_TOKEN.

Examples:
  bide init my-dags
  bide trigger billing --params '{"region":"us"}' --wait
  bide runs --state failed,degraded
  bide help backfill`;

export function createProgram(): Command {
  const program = new Command("bide")
    .description("Run and inspect DAGs on Cloudflare.")
    .version(manifest.version)
    .configureOutput({ outputError: (text, write) => write(harmless(text, { keepLines: true })) })
    .showHelpAfterError("Add --help for usage and examples.")
    .addHelpText("after", FOOTER);

  addProjectCommands(program.commandsGroup("Set up:"));
  addDoctorCommand(program);
  addTriggerCommands(program.commandsGroup("Start work:"));
  addBackfillCommands(program);
  addDeliveryCommands(program);
  addDagCommands(program.commandsGroup("Inspect:"));
  addRunCommands(program);
  addTaskCommands(program);
  addStepCommands(program);
  addRepairCommands(program.commandsGroup("Operate:"));
  addStateCommands(program);
  addCircuitCommands(program);
  addPoolCommands(program);
  return program;
}
