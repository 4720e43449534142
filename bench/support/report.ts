export type Target = { atMost: number } | { atLeast: number } | { exactly: number };

/** A header row, then the others. */
export type Table = string[][];

/** Three significant digits, and whole numbers as they are. */
export const formatNumber = (value: number): string =>
  value.toLocaleString("en-US", Number.isInteger(value) ? {} : { maximumSignificantDigits: 3 });

export function withUnit(value: number, unit: string): string {
  if (unit === "$") return `$${formatNumber(value)}`;
  return unit === "×" || unit === "" ? formatNumber(value) + unit : `${formatNumber(value)} ${unit}`;
}

function judge(value: number, unit: string, target: Target): [wanted: string, met: boolean] {
  if ("atMost" in target) return [`≤ ${withUnit(target.atMost, unit)}`, value <= target.atMost];
  if ("atLeast" in target) return [`≥ ${withUnit(target.atLeast, unit)}`, value >= target.atLeast];
  return [withUnit(target.exactly, unit), value === target.exactly];
}

function toMarkdown([header = [], ...rows]: Table): string {
  const widths = header.map((title, column) =>
    Math.max(3, title.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  const line = (cells: string[]): string =>
    `| ${widths.map((width, column) => (cells[column] ?? "").padEnd(width)).join(" | ")} |`;
  return [header, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

/** What one section measured. It is printed as it comes, so a section that fails later has still told something. */
export class Report {
  readonly missed: string[] = [];
  readonly #tables: Table[] = [];
  readonly #figures: Table = [];

  figure(name: string, value: number, unit: string, target?: Target): void {
    const measured = withUnit(value, unit);
    const [wanted, met] = target ? judge(value, unit, target) : ["", undefined];
    const verdict = met === undefined ? "" : met ? "met" : "missed";
    const line = `${name}: ${measured}${target ? ` (target ${wanted}: ${verdict})` : ""}`;
    if (met === false) this.missed.push(line);
    this.#figures.push([name, measured]);
    console.log(`  ${line}`);
  }

  table(table: Table): void {
    this.#tables.push(table);
    console.log(`\n${toMarkdown(table)}\n`);
  }

  /** For the manual, which has no targets. */
  toMarkdown(): string {
    const figures = this.#figures.length > 0 ? [[["Figure", "Measured"], ...this.#figures]] : [];
    return [...this.#tables, ...figures].map(toMarkdown).join("\n\n");
  }
}
