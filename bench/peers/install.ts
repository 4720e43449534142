// Restate and DBOS are no dependencies of Bide, so they are installed when first needed, into ignored folders.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { SERVICES } from "./servers.ts";

export const POSTGRESQL = resolve(import.meta.dirname, "../.postgresql");

function install(what: string, command: string, args: string[]): void {
  console.error(`  Installing ${what}…`);
  const { status, error } = spawnSync(command, args, { stdio: ["ignore", "ignore", "inherit"] });
  if (status === 0) return;
  throw new Error(`Installing ${what} needs ${command}, which failed. --only bide,workflows runs without it.`, {
    cause: error,
  });
}

export function installPeer(name: string): void {
  if ((name === "restate" || name === "dbos") && !existsSync(`${SERVICES}/node_modules/.package-lock.json`)) {
    const quietly = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--no-update-notifier"];
    install("Restate and DBOS", "npm", ["install", "--prefix", SERVICES, ...quietly]);
  }
  if (name === "dbos" && !existsSync(`${POSTGRESQL}/bin/postgres`)) {
    const source = ["--override-channels", "-c", "conda-forge", "postgresql=18"];
    install("PostgreSQL", "micromamba", ["create", "-y", "-p", POSTGRESQL, ...source]);
  }
}
