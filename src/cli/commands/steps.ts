import type { Command } from "commander";
import type { Step } from "../../client/index.ts";
import { connect } from "../connection/connect.ts";
import { type Columns, printTable, report } from "../terminal/output.ts";
import { elapsed, errorText, shortJson, shortTime } from "../terminal/words.ts";
import { addApiCommand, collect, mapIndexOption, type OutputOptions } from "./shared/parts.ts";

function detailOf({ state, output, error, until, givesUpAt, run }: Step): string | null {
  if (state === "failed") return errorText(error);
  const parts = [
    run && `run ${run.dagId} ${run.runId}`,
    !run && output !== null && shortJson(output),
    until && `until ${shortTime(until)}`,
    givesUpAt && `gives up at ${shortTime(givesUpAt)}`,
  ];
  return parts.filter(Boolean).join(", ") || null;
}

const stepColumns: Columns<Step> = {
  STEP: (step) => step.name,
  KIND: (step) => step.kind,
  STATE: (step) => step.state,
  STARTED: (step) => shortTime(step.startedAt),
  TOOK: elapsed,
  DETAIL: detailOf,
};

async function list(
  dagId: string,
  runId: string,
  taskId: string,
  { mapIndex, ...options }: OutputOptions & { mapIndex?: number },
): Promise<void> {
  const client = connect();
  const steps = await collect((page) => client.listSteps(dagId, runId, taskId, { ...page, mapIndex }));
  const whenEmpty = mapIndex === undefined ? "No steps. For an item of a mapped task, add --map-index." : "No steps.";
  report(options, steps, () => printTable(steps, stepColumns, whenEmpty));
}

export function addStepCommands(program: Command): void {
  addApiCommand(program, {
    usage: "steps <dag> <run> <task>",
    description: "list a task's stored steps, and those that wait",
    examples: ["bide steps contacts january pull", "bide steps backup january export --map-index 2 --json"],
  })
    .addOption(mapIndexOption())
    .action(list);
}
