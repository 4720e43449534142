// Type-checks every ```ts sample of the README and docs/ as a module of its own, and checks the links between pages.
import { spawnSync } from "node:child_process";
import { existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const SAMPLES = "node_modules/.cache/doc-samples";
const SAMPLE = /^ *```(?:ts|typescript)\n([^]*?)^ *```/gm;
const RELATIVE_LINK = /\]\((?!https?:|#)([^)#\s]+)[^)]*\)/g;

const pages = ["README.md", ...globSync("docs/**/*.md")].map((path) => ({ path, text: readFileSync(path, "utf8") }));

function brokenLinks(): string[] {
  return pages.flatMap(({ path, text }) =>
    [...text.replace(/```[^]*?```/g, "").matchAll(RELATIVE_LINK)]
      .filter(([, target = ""]) => !existsSync(join(dirname(path), target)))
      .map(([, target]) => `${path}: the link to ${target} leads nowhere`),
  );
}

/** Pads each sample to its place in the page, so that the line numbers in errors are the page's. */
function writeSamples(): number {
  rmSync(SAMPLES, { recursive: true, force: true });
  let count = 0;
  for (const { path, text } of pages) {
    mkdirSync(join(SAMPLES, dirname(path)), { recursive: true });
    for (const { 1: code, index } of text.matchAll(SAMPLE)) {
      const linesBefore = text.slice(0, index).split("\n").length;
      writeFileSync(join(SAMPLES, `${path}.${++count}.ts`), "\n".repeat(linesBefore) + code);
    }
  }
  const config = {
    extends: "../../../tsconfig.json",
    compilerOptions: { moduleDetection: "force" },
    include: ["."],
    exclude: [],
  };
  writeFileSync(join(SAMPLES, "tsconfig.json"), JSON.stringify(config));
  return count;
}

const links = brokenLinks();
const count = writeSamples();
const { status, stdout, stderr } = spawnSync(`tsc --project ${SAMPLES} --pretty false`, {
  shell: true,
  encoding: "utf8",
});
const typeErrors = (stdout + stderr).replaceAll(`${SAMPLES}/`, "").replace(/\.md\.\d+\.ts/g, ".md");

console.log([...links, typeErrors, `Checked ${count} samples in ${pages.length} pages.`].filter(Boolean).join("\n"));
if (status !== 0 || links.length > 0) process.exit(1);
