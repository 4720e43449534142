import { execFileSync } from "node:child_process";

/** Past the fixed seeds, and within what the generator tells apart. */
const LOWEST = 1_000_000;

/** The first of some seeds that each commit gets for itself, so that CI keeps looking and a failure still replays. */
export function commitSeed(): string {
  const commit = execFileSync("git", ["rev-parse", "HEAD"], { encoding: "utf8" });
  return String(LOWEST + Number.parseInt(commit.slice(0, 7), 16));
}
