import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import type { Backfill, BackfillRequest, Client } from "../../client/index.ts";
import { addApiCommand, collect, type OutputOptions, wholeNumber } from "./shared/parts.ts";
import { connect } from "../connection/connect.ts";
import { exitCodes } from "../exit-codes.ts";
import { pollDelayMs } from "./shared/follow-run.ts";
import { type Columns, print, printTable, report } from "../terminal/output.ts";
import { createProgressBar } from "../terminal/progress-bar.ts";
import { counted, shortTime, tally } from "../terminal/words.ts";

const doneOf = ({ succeeded, failed, skipped }: Backfill): number => succeeded + failed + skipped;

const outcomesOf = ({ succeeded, failed, skipped, active }: Backfill): string =>
  tally({ succeeded, failed, skipped, active });

const backfillColumns: Columns<Backfill> = {
  BACKFILL: (backfill) => backfill.backfillId,
  STATE: (backfill) => backfill.state,
  FROM: (backfill) => shortTime(backfill.from),
  TO: (backfill) => shortTime(backfill.to),
  DONE: (backfill) => `${doneOf(backfill)}/${backfill.total}`,
  RUNS: outcomesOf,
};

const printBackfills = (backfills: Backfill[]): void => printTable(backfills, backfillColumns, "No backfills.");

function printPreview({ total, preview = [] }: Backfill): void {
  const columns: Columns<(typeof preview)[number]> = {
    TICK: (tick) => shortTime(tick.logicalDate),
    ACTION: (tick) => tick.action,
    ...(preview.some((tick) => tick.joins) && {
      JOINS: (tick) => tick.joins?.join(", "),
      LEAVES: (tick) => tick.leaves?.join(", "),
    }),
  };
  printTable(preview, columns, "No ticks.");
  if (total > preview.length) print(`and ${total - preview.length} more`);
  const running = preview.filter(({ action }) => action !== "skip").length;
  const ticks = `${total > preview.length ? "the first " : ""}${counted(preview.length, "tick")}`;
  print(`Would run ${running} of ${ticks}. Nothing was started.`);
}

async function showProgress(client: Client, dagId: string, backfillId: string): Promise<Backfill> {
  const bar = createProgressBar();
  try {
    for (let polls = 0; ; polls++) {
      const backfill = await client.getBackfill(dagId, backfillId);
      bar.update(doneOf(backfill), backfill.total, backfill.state === "paused" ? "paused" : outcomesOf(backfill));
      if (backfill.state === "finished" || backfill.state === "cancelled") return backfill;
      await sleep(pollDelayMs(polls));
    }
  } finally {
    bar.close();
  }
}

async function start(dagId: string, options: OutputOptions & BackfillRequest & { wait: boolean }): Promise<void> {
  const { json, wait, ...request } = options;
  const client = connect();
  const started = await client.startBackfill(dagId, request);
  if (started.backfillId === null) return report({ json }, started, () => printPreview(started));

  const backfill = wait ? await showProgress(client, dagId, started.backfillId) : started;
  report({ json }, backfill, () => printBackfills([backfill]));
  if (backfill.state === "cancelled") process.exitCode = exitCodes.cancelled;
  else if (backfill.failed > 0) process.exitCode = exitCodes.failed;
}

async function list(dagId: string, options: OutputOptions): Promise<void> {
  const client = connect();
  const backfills = await collect((page) => client.listBackfills(dagId, page));
  report(options, backfills, () => printBackfills(backfills));
}

export function addBackfillCommands(program: Command): void {
  const backfill = program.command("backfill").description("run a schedule's past ticks");
  addApiCommand(backfill, {
    usage: "start <dag>",
    description: "start a backfill and show its progress; it goes on if you stop watching",
    examples: [
      "bide backfill billing --from 2026-12-01 --to 2026-12-31 --dry-run",
      "bide backfill billing --from 2026-12-01 --to 2026-12-31 --reprocess failed",
    ],
    isDefault: true,
  })
    .requiredOption("--from <time>", "the first tick, ISO 8601, in the DAG's time zone if it has no offset")
    .requiredOption("--to <time>", "the last tick; a date alone includes that whole day")
    .option("--max-active-runs <n>", "how many runs at a time", wholeNumber)
    .option("--reprocess <mode>", "which ticks that already ran to run again: none (default), failed or all")
    .option("--fresh", "give the runs that run again new idempotency keys")
    .option("--dry-run", "only say what would run")
    .option("--no-wait", "return as soon as it has started")
    .action(start);

  addApiCommand(backfill, {
    usage: "list <dag>",
    description: "list a DAG's backfills",
    examples: ["bide backfill list billing"],
  }).action(list);

  for (const action of ["pause", "resume", "cancel"] as const) {
    addApiCommand(backfill, {
      usage: `${action} <dag> <backfill>`,
      description: `${action} a backfill`,
      examples: [`bide backfill ${action} billing BACKFILL_ID`],
    }).action(async (dagId: string, backfillId: string, options: OutputOptions) => {
      const steered = await connect().steerBackfill(dagId, backfillId, action);
      report(options, steered, () => printBackfills([steered]));
    });
  }
}
