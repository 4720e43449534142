// All that the CLI prints passes through `harmless` here, since logs, errors and ids are users' text.
import { paint, paintState } from "./color.ts";
import { harmless } from "./harmless.ts";

export type Cell = string | number | null | undefined;

/** Headings, each with how to fill its column. */
export type Columns<Row> = Record<string, (row: Row) => Cell>;

const write = (line: string): void => void process.stdout.write(`${line.trimEnd()}\n`);
const cellText = (cell: Cell): string => harmless(String(cell ?? "-"));

export const print = (text = ""): void => write(harmless(text, { keepLines: true }));

const printJson = (value: unknown): void => print(JSON.stringify(value, null, 2));

/** One line of a stream of JSON values. */
export const printJsonLine = (value: unknown): void => print(JSON.stringify(value));

/** Prints `value` as JSON if that was asked for, and else calls `forPeople`. */
export function report(options: { json?: boolean }, value: unknown, forPeople: () => void): void {
  if (options.json) printJson(value);
  else forPeople();
}

/** A line with a coloured state in the middle. Further lines of `detail` are indented, so none can pass for ours. */
export function printStateLine(lead: string, state: string, detail: string): void {
  const lines = harmless(detail.replaceAll("\r\n", "\n"), { keepLines: true }).replaceAll("\n", "\n    ");
  write(`${harmless(lead)}  ${paintState(state)}  ${lines}`);
}

export function printTable<Row>(rows: Row[], columns: Columns<Row>, whenEmpty: string): void {
  if (rows.length === 0) return print(whenEmpty);
  const headings = Object.keys(columns);
  const body = rows.map((row) => Object.values(columns).map((fill) => cellText(fill(row))));
  const widths = headings.map((heading, column) =>
    body.reduce((widest, cells) => Math.max(widest, cells[column]?.length ?? 0), heading.length),
  );
  const padded = (cells: string[]): string[] => cells.map((cell, column) => cell.padEnd(widths[column] ?? 0));

  write(paint("bold", padded(headings).join("  ").trimEnd()));
  for (const cells of body) {
    write(
      padded(cells)
        .map((cell, column) => (headings[column] === "STATE" ? paintState(cell) : cell))
        .join("  "),
    );
  }
}

/** Labelled values, one a line. Those that are null are left out. */
export function printFields(fields: Record<string, Cell>): void {
  const present = Object.entries(fields).filter(([, value]) => value != null && value !== "");
  const width = Math.max(...present.map(([label]) => label.length));
  for (const [label, value] of present) {
    const text = cellText(value);
    write(`${paint("bold", label.padEnd(width))}  ${label === "State" ? paintState(text) : text}`);
  }
}

export function printError(error: unknown): void {
  const message = harmless(error instanceof Error ? error.message : String(error), { keepLines: true });
  process.stderr.write(`${paint("red", "error:", process.stderr)} ${message}\n`);
}

/** On stderr, so that `--json` stays JSON. */
export function printWarning(message: string): void {
  process.stderr.write(`${paint("yellow", "warning:", process.stderr)} ${message}\n`);
}
