// What a project's folder says about its local server.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";

export const VARS_FILE = ".dev.vars";

/** `bide dev` keeps its address here while it runs, since the port can be any. */
export const ADDRESS_FILE = ".wrangler/bide-url";

const WRANGLER_DEFAULT_URL = "http://localhost:8787";

const textOf = (path: string): string => (existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "");

/** The nearest folder with a .dev.vars, from the current one upward. */
function projectFolder(folder = process.cwd()): string {
  if (existsSync(join(folder, VARS_FILE))) return folder;
  return dirname(folder) === folder ? process.cwd() : projectFolder(dirname(folder));
}

export const localVars = (folder = projectFolder()): NodeJS.Dict<string> => parseEnv(textOf(join(folder, VARS_FILE)));

export const localUrl = (): string => textOf(join(projectFolder(), ADDRESS_FILE)).trim() || WRANGLER_DEFAULT_URL;
