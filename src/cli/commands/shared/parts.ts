import { type Command, InvalidArgumentError, Option } from "commander";
import type { Page } from "../../../client/index.ts";
import { limits } from "../../../contract/limits.ts";

export interface OutputOptions {
  json?: boolean;
}

interface CommandText {
  /** The name and its arguments, such as "show <dag>". */
  usage: string;
  description: string;
  examples: string[];
  /** Runs when the group is given no other command. */
  isDefault?: boolean;
}

export function addCommand(parent: Command, { usage, description, examples, isDefault }: CommandText): Command {
  const help = ["\nExamples:", ...examples].join("\n  ");
  const command = parent.command(usage, { isDefault }).description(description).addHelpText("after", help);
  if (isDefault)
    parent.addHelpText("after", `\nThe default is "${command.name()}", whose own help has its options.\n${help}`);
  return command;
}

/** A command that asks the API, and so has `--json`. */
export const addApiCommand = (parent: Command, text: CommandText): Command =>
  addCommand(parent, text).option("--json", "print JSON, for scripts");

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text.trim())) throw new InvalidArgumentError("It must be a whole number, such as 10.");
  return Number(text);
}

export const commaList = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text.split(",").map((item) => item.trim()),
];

/** For an option that may be given several times, and whose values may hold commas. */
export const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export const mapIndexOption = (): Option =>
  new Option("--map-index <n>", "one item of a mapped task").argParser(wholeNumber);

/** Follows a list's cursor to its end, or until there are `most` items. */
export async function collect<Item>(
  list: (query: { limit: number; cursor?: string }) => Promise<Page<Item>>,
  most = Infinity,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await list({ limit: Math.min(most - items.length, limits.pageSize), cursor });
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor !== undefined && items.length < most);
  return items;
}
