// `wrangler dev`, plus what it leaves to the user: a token, a link that signs in, and the cron trigger.
import { type ChildProcess, fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { ADDRESS_FILE, localVars, VARS_FILE } from "./local-project.ts";
import { print, printError, printFields } from "./terminal/output.ts";

const MINUTE_MS = 60_000;

/** Defaults only: the user's own environment wins. */
const WRANGLER_ENV = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  // Local tracing stores a span for every query and call, which slows a busy scheduler severalfold.
  X_LOCAL_OBSERVABILITY: "false",
};

/** The dashboard and the CLI poll, so a line for each request that went well would bury the rest. */
const QUIET_REQUEST = /^\[wrangler:info\] [A-Z]+ \S+ [23]\d\d /;

export interface DevOptions {
  port?: number;
  basePath?: string;
}

function ensureToken(): string {
  const existing = localVars(".").BIDE_TOKEN;
  if (existing) return existing;
  const token = randomBytes(24).toString("hex");
  appendFileSync(VARS_FILE, `${existsSync(VARS_FILE) ? "\n" : ""}BIDE_TOKEN=${token}\n`, { mode: 0o600 });
  return token;
}

function wranglerPath(): string {
  try {
    return join(dirname(createRequire(resolve("package.json")).resolve("wrangler/package.json")), "bin/wrangler.js");
  } catch {
    throw new Error(
      `Wrangler is not installed in ${process.cwd()}. Run \`npm install\` in a project, or make one with \`bide init\`.`,
    );
  }
}

/** This process lives exactly as long as wrangler does. */
function startWrangler(path: string, args: string[]): ChildProcess {
  const wrangler = fork(path, ["dev", "--show-interactive-dev-session=false", ...args], {
    env: { ...WRANGLER_ENV, ...process.env },
    stdio: ["ignore", "pipe", "inherit", "ipc"],
  });
  createInterface({ input: wrangler.stdout as NodeJS.ReadableStream }).on("line", (styled) => {
    const line = stripVTControlCharacters(styled);
    if (!QUIET_REQUEST.test(line)) print(line);
  });
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => wrangler.kill(signal));
  wrangler.on("close", (code) => process.exit(code ?? 1));
  return wrangler;
}

async function originOnceReady(wrangler: ChildProcess): Promise<string> {
  const [message] = (await once(wrangler, "message")) as [string];
  return `http://localhost:${(JSON.parse(message) as { port: number }).port}`;
}

function fireCronEachMinute(origin: string): void {
  fetch(`${origin}/cdn-cgi/local/scheduled`)
    .then((response) => response.text())
    .catch(printError);
  setTimeout(() => fireCronEachMinute(origin), MINUTE_MS - (Date.now() % MINUTE_MS));
}

function publishAddress(url: string): void {
  mkdirSync(dirname(ADDRESS_FILE), { recursive: true });
  writeFileSync(ADDRESS_FILE, url);
  process.on("exit", () => rmSync(ADDRESS_FILE, { force: true }));
}

/** Resolves once the server answers. */
export async function startDevServer(
  wranglerArguments: string[],
  { port, basePath = "" }: DevOptions,
): Promise<{ baseUrl: string; token: string }> {
  const path = wranglerPath();
  const token = ensureToken();
  const wrangler = startWrangler(path, [...(port === undefined ? [] : [`--port=${port}`]), ...wranglerArguments]);
  const origin = await originOnceReady(wrangler);
  const baseUrl = new URL(basePath, origin).href.replace(/\/$/, "");
  publishAddress(baseUrl);
  fireCronEachMinute(origin);

  print();
  printFields({
    Dashboard: `${baseUrl}/#token=${encodeURIComponent(token)}`,
    API: `${baseUrl}/api/v1, with the BIDE_TOKEN in ${VARS_FILE}`,
  });
  print();
  return { baseUrl, token };
}
