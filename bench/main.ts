import { Argument, Command, InvalidArgumentError } from "commander";
import { OFFLINE_ENV } from "../test/support/bindings.ts";
import { peerNames } from "./peers/peer.ts";
import { sections } from "./sections/index.ts";
import { Report } from "./support/report.ts";
import { writeDocs } from "./support/write-docs.ts";

Object.assign(process.env, OFFLINE_ENV, { DO_NOT_TRACK: "1" });

function readPeers(list: string): string[] {
  const names = list.toLowerCase().split(",");
  const known: readonly string[] = peerNames;
  if (names.every((name) => known.includes(name))) return names;
  throw new InvalidArgumentError(`The engines are ${peerNames.join(", ")}.`);
}

const sectionHelp = sections.map(
  ({ name, about, cases }) =>
    `  ${name.padEnd(11)}${about}${cases ? `\n${" ".repeat(13)}Cases: ${cases.join(", ")}` : ""}`,
);
const program = new Command("npm run bench --")
  .addArgument(new Argument("[names...]", "sections, and cases of them (default: all but the long ones)"))
  .option("--only <engines>", `the engines of "peers": ${peerNames.join(",")}`, readPeers)
  .option("--quick", "small sizes, to see that a section works")
  .option("--all", "every section, also the long ones")
  .option("--write", "rewrite the tables in docs/ of the sections that ran")
  .addHelpText(
    "after",
    `\nSections:\n${sectionHelp.join("\n")}\n\nExample: npm run bench -- peers chain --only bide,restate`,
  )
  .showHelpAfterError()
  .parse();
const names = program.args;
const options = program.opts<{ only?: string[]; quick?: boolean; all?: boolean; write?: boolean }>();

const chosen = sections.filter(
  (section) => options.all || (names.length > 0 ? names.includes(section.name) : !section.long),
);
const caseNames = names.filter((name) => !sections.some((section) => section.name === name));
const unknown = caseNames.find((name) => !chosen.some((section) => section.cases?.includes(name)));
if (unknown) program.error(`error: "${unknown}" is neither a section nor a case of a section that was named.`);
if (options.write && (options.quick || options.only || caseNames.length > 0)) {
  program.error("error: --write takes whole sections at full size, so not --quick, --only or a case.");
}

const missed: string[] = [];
for (const section of chosen) {
  console.log(`\n${section.name}: ${section.about}`);
  const report = new Report();
  const allCases = section.cases ?? [];
  const namedCases = allCases.filter((name) => caseNames.includes(name));
  const begin = performance.now();
  try {
    await section.run({
      report,
      quick: options.quick ?? false,
      cases: namedCases.length > 0 ? namedCases : allCases,
      peers: options.only ?? [...peerNames],
    });
    if (options.write && !section.printsOnly) await writeDocs(section.name, report);
  } catch (error) {
    console.error(error);
    missed.push(`${section.name} failed before its end`);
    process.exitCode = 1;
  }
  console.log(`  (${Math.round((performance.now() - begin) / 1000)} s)`);
  missed.push(...report.missed.map((line) => `${section.name}: ${line}`));
}
console.log(missed.length > 0 ? `\nMissed:\n  ${missed.join("\n  ")}` : "\nNo target that was measured was missed.");
