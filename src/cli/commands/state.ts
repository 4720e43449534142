import { type Command, Option } from "commander";
import type { StateEntry } from "../../client/index.ts";
import { connect } from "../connection/connect.ts";
import { type Columns, print, printJsonLine, printTable, report } from "../terminal/output.ts";
import { shortJson, shortTime } from "../terminal/words.ts";
import { readJson } from "./shared/input.ts";
import { addApiCommand, collect, type OutputOptions, wholeNumber } from "./shared/parts.ts";

interface ChangeOptions extends OutputOptions {
  ifVersion?: number;
}

const entryColumns: Columns<StateEntry> = {
  KEY: (entry) => entry.key,
  VALUE: (entry) => shortJson(entry.value),
  VERSION: (entry) => entry.version,
  UPDATED: (entry) => shortTime(entry.updatedAt),
  BY: (entry) => entry.updatedBy,
};

async function get(
  dagId: string,
  key: string | undefined,
  { prefix, ...options }: OutputOptions & { prefix?: string },
): Promise<void> {
  const client = connect();
  if (key === undefined) {
    const entries = await collect((page) => client.listState(dagId, { ...page, prefix }));
    return report(options, entries, () => printTable(entries, entryColumns, "No keys."));
  }
  if (prefix !== undefined) throw new Error("Name one key, or list several with --prefix, but not both.");
  const entry = await client.getState(dagId, key);
  // The value alone, which `state set` takes as it is.
  report(options, entry, () => printJsonLine(entry.value));
}

async function set(
  dagId: string,
  key: string,
  { value: inline, valueFile, ifVersion, ...options }: ChangeOptions & { value?: string; valueFile?: string },
): Promise<void> {
  const value = await readJson("--value", inline, valueFile);
  if (value === undefined) throw new Error(`Give the value as JSON, with --value or --value-file: --value '"text"'.`);
  const entry = await connect().setState(dagId, key, value, { ifVersion });
  report(options, entry, () => print(`Set ${JSON.stringify(key)}, which is now at version ${entry.version}.`));
}

async function remove(dagId: string, key: string, { ifVersion, ...options }: ChangeOptions): Promise<void> {
  await connect().deleteState(dagId, key, { ifVersion });
  report(options, { key }, () => print(`Deleted ${JSON.stringify(key)}.`));
}

const ifVersionOption = (): Option =>
  new Option("--if-version <n>", "refuse unless the key is at this version; 0 is a key that is not there").argParser(
    wholeNumber,
  );

export function addStateCommands(program: Command): void {
  const state = program.command("state").description("read or change what a DAG keeps between runs");
  addApiCommand(state, {
    usage: "get <dag> [key]",
    description: "print a key's value, or list the keys",
    examples: ["bide state get contacts", "bide state get contacts watermark"],
    isDefault: true,
  })
    .option("--prefix <text>", "list only the keys that start so")
    .action(get);

  addApiCommand(state, {
    usage: "set <dag> <key>",
    description: "set a key",
    examples: [`bide state set contacts watermark --value '"2027-01-01T00:00:00Z"'`],
  })
    .addOption(new Option("--value <json>", 'the value, or "-" for standard input').conflicts("valueFile"))
    .option("-f, --value-file <file>", "read the value from a file")
    .addOption(ifVersionOption())
    .action(set);

  addApiCommand(state, {
    usage: "delete <dag> <key>",
    description: "delete a key",
    examples: ["bide state delete contacts watermark"],
  })
    .addOption(ifVersionOption())
    .action(remove);
}
