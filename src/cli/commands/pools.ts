import type { Command } from "commander";
import type { Pool } from "../../client/index.ts";
import { addApiCommand, collect, type OutputOptions, wholeNumber } from "./shared/parts.ts";
import { connect } from "../connection/connect.ts";
import { type Columns, printTable, report } from "../terminal/output.ts";
import { shortTime } from "../terminal/words.ts";

const poolColumns: Columns<Pool> = {
  POOL: (pool) => pool.name,
  USED: (pool) => `${pool.used}/${pool.slots}`,
  WAITING: (pool) => pool.waiting,
  RATE: ({ rateLimit }) => rateLimit && `${rateLimit.limit} per ${rateLimit.per}`,
  "HELD UNTIL": (pool) => shortTime(pool.heldUntil),
};

const printPools = (pools: Pool[]): void => printTable(pools, poolColumns, "No pools.");

async function list(options: OutputOptions): Promise<void> {
  const client = connect();
  const pools = await collect((page) => client.listPools(page));
  report(options, pools, () => printPools(pools));
}

async function resize(name: string, slots: number | "default", options: OutputOptions): Promise<void> {
  const pool = await connect().resizePool(name, slots === "default" ? null : slots);
  report(options, pool, () => printPools([pool]));
}

export function addPoolCommands(program: Command): void {
  const pools = program.command("pools").description("list or resize pools");
  addApiCommand(pools, {
    usage: "list",
    description: "list the pools",
    examples: ["bide pools"],
    isDefault: true,
  }).action(list);

  addApiCommand(pools, {
    usage: "resize <pool>",
    description: "change a pool's size",
    examples: ["bide pools resize warehouse 2", "bide pools resize warehouse default"],
  })
    .argument("<slots>", 'a number, or "default" for the size in the code', (text) =>
      text.toLowerCase() === "default" ? "default" : wholeNumber(text),
    )
    .action(resize);
}
