import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";

export interface Manifest {
  version: string;
  files: string[];
  scripts: Record<string, string>;
  dependencies: Record<string, string>;
  devDependencies: Record<string, string>;
}

const manifestPath = fileURLToPath(import.meta.resolve("bide/package.json"));

/** The folder of the running `bide`, whether a checkout or an installed copy. */
export const packageRoot: string = dirname(manifestPath);

export const manifest = JSON.parse(readFileSync(manifestPath, "utf8")) as Manifest;
