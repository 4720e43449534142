import type { Command } from "commander";
import type { Pool } from "../../client/index.ts";
import { addApiCommand, collect, type OutputOptions, wholeNumber } from "./shared/parts.ts";
import { connect } from "../connection/connect.ts";
import { type Columns, print, printTable, report } from "../terminal/output.ts";
import { instanceName, shortTime } from "../terminal/words.ts";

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

const keyColumns: Columns<Pool["keys"][number]> = {
  KEY: ({ key }) => key,
  USED: ({ used }) => used,
  WAITING: ({ waiting }) => waiting,
  "HELD UNTIL": ({ heldUntil }) => shortTime(heldUntil),
};

function printBelow<Row>(rows: Row[], columns: Columns<Row>): void {
  if (rows.length === 0) return;
  print();
  printTable(rows, columns, "");
}

async function show(name: string, { key, ...options }: OutputOptions & { key?: string }): Promise<void> {
  const pool = await connect().getPool(name, { key });
  const users = [
    ...pool.holders.map((user) => ({ ...user, does: "holds" })),
    ...pool.waiters.map((user) => ({ ...user, does: "waits" })),
  ];
  const userColumns: Columns<(typeof users)[number]> = {
    DAG: ({ dagId }) => dagId,
    RUN: ({ runId }) => runId,
    TASK: instanceName,
    SLOT: ({ does }) => does,
    SINCE: ({ since }) => shortTime(since),
  };
  report(options, pool, () => {
    printPools([pool]);
    printBelow(pool.keys, keyColumns);
    printBelow(users, userColumns);
  });
}

async function resize(name: string, slots: number | "default", options: OutputOptions): Promise<void> {
  const pool = await connect().resizePool(name, slots === "default" ? null : slots);
  report(options, pool, () => printPools([pool]));
}

export function addPoolCommands(program: Command): void {
  const pools = program.command("pools").description("list, show or resize pools");
  addApiCommand(pools, {
    usage: "list",
    description: "list the pools",
    examples: ["bide pools"],
    isDefault: true,
  }).action(list);

  addApiCommand(pools, {
    usage: "show <pool>",
    description: "show a pool's keys, who holds its slots and who waits",
    examples: ["bide pools show warehouse", "bide pools show crm --key acme"],
  })
    .option("--key <key>", "that key's share")
    .action(show);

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
