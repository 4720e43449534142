import { readFile, writeFile } from "node:fs/promises";
import { availableParallelism, cpus } from "node:os";
import { resolve } from "node:path";
import type { Report } from "./report.ts";

const PAGES = ["performance.md", "limits.md", "deploying.md"].map((page) =>
  resolve(import.meta.dirname, "../../docs", page),
);

function provenance(section: string): string {
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model.trim()}, Node ${process.versions.node}`;
  return `\`npm run bench -- ${section}\` on ${machine}, ${new Date().toISOString().slice(0, 10)}.`;
}

/** Replaces what stands between the section's two markers. */
export async function writeDocs(section: string, report: Report): Promise<void> {
  const [open, close] = [`<!-- bench:${section} -->`, `<!-- /bench:${section} -->`];
  for (const page of PAGES) {
    const text = await readFile(page, "utf8");
    const [start, end] = [text.indexOf(open), text.indexOf(close)];
    if (start === -1 || end < start) continue;
    const block = [open, report.toMarkdown(), provenance(section), ""].join("\n\n");
    return writeFile(page, text.slice(0, start) + block + text.slice(end));
  }
  throw new Error(`No page has the markers ${open} and ${close}. Add them to docs/performance.md.`);
}
